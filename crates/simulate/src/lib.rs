//! The EVM under Avalanche's rules, for Avalanche AI.
