//! Watchdesk's two MCP ends: the gate before another server, and the read-only server for assistants.

mod agent;
mod batch;
pub mod gate;
mod mcp_server;
mod rpc;
mod snippet;
mod stdio;

pub use mcp_server::{NoSession, serve};
pub use snippet::snippet;
