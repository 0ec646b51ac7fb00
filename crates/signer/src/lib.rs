//! The key-holding process of Avalanche AI.
