//! The MCP server and HTTP API of Avalanche AI.

pub mod http;
pub mod mcp;

mod places;
