//! The default-deny policy evaluator and approval signatures of Avalanche AI.
