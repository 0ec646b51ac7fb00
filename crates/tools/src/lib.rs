//! The tools of Avalanche AI.
