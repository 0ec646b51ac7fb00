//! Model provider clients of Avalanche AI.
