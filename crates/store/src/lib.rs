//! The ledger and document store of Avalanche AI.
