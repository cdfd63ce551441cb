//! The listener's address, as people type it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

/// Where OTLP/HTTP exporters send by default.
pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 4318);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected an IP address or `localhost`, and a port, such as {DEFAULT_ADDRESS}")]
pub struct AddressError;

/// Reads `IP:PORT` or `localhost:PORT`. A port alone is on loopback.
pub fn parse_address(text: &str) -> Result<SocketAddr, AddressError> {
    let text = text.trim().to_ascii_lowercase();
    let text = text.strip_prefix("http://").map_or(text.as_str(), |rest| rest.trim_end_matches('/'));
    let on_loopback = |port| SocketAddr::new(DEFAULT_ADDRESS.ip(), port);
    let port = text.strip_prefix("localhost:").unwrap_or(text);
    text.parse().or_else(|_| port.parse().map(on_loopback)).map_err(|_| AddressError)
}
