//! The one call pipeline of Avalanche AI.
