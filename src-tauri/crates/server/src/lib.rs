//! The HTTP listener, to which agents push their traces and executions.

mod address;
mod body;
mod guard;
mod listener;
mod reply;
mod routes;

pub use address::{AddressError, DEFAULT_ADDRESS, parse_address};
pub use listener::{BindError, Listener};
