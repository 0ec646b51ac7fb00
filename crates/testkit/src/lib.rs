//! Real and scripted peers for the tests of Avalanche AI.

pub mod model;
