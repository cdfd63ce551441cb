//! The HTTP listener, to which agents push their traces, executions and requests, and the MCP ends.

mod address;
mod body;
pub mod gate;
mod guard;
mod listener;
mod reader;
mod reply;
mod requests;
mod routes;
mod snippet;
mod workers;

pub use address::{AddressError, DEFAULT_ADDRESS, parse_address};
pub use listener::{BindError, Listener};
pub use reader::{NoSession, serve_reader};
pub use snippet::snippet;
