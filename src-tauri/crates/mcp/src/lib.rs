//! Watchdesk's two MCP ends: the gate before another server, and the read-only server for assistants.

pub mod gate;
mod mcp_server;
mod snippet;

pub use mcp_server::{NoSession, serve};
pub use snippet::snippet;
