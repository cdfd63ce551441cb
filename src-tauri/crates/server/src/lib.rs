//! The listener, to which agents push their traces, logs, executions and requests, over HTTP and gRPC.

mod address;
mod body;
mod budget;
mod capacity;
mod connection;
mod grpc;
mod guard;
mod listener;
mod metrics;
mod otlp;
mod otlp_metrics;
mod reply;
mod requests;
mod routes;
mod tls;
mod workers;

pub use address::Addresses;
pub use listener::{AppRouter, BindError, Listener, Serving};
pub use tls::{Tls, TlsError};
