//! The listener, to which agents push their traces, logs, executions and requests, over HTTP and gRPC, and
//! the app that it serves to a team.

mod address;
mod app;
mod body;
mod budget;
mod capacity;
mod connection;
mod gates;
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
pub use app::{Files, Proxy, parse_public_url};
pub use listener::{AppRouter, BindError, Listener, Serving};
pub use tls::{Tls, TlsError};
