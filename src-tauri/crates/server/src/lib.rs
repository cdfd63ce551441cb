//! The HTTP listener, to which agents push their traces, executions and requests.

mod address;
mod body;
mod guard;
mod listener;
mod reply;
mod requests;
mod routes;
mod workers;

pub use listener::{BindError, Listener};
