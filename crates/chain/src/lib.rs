//! Networks and the read-only transport of Avalanche AI.
