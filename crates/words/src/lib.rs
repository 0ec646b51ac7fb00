//! Stems, typed values and secrets in plain text, for Avalanche AI.
