//! Addresses to listen on.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};

/// Where OTLP/HTTP exporters send by default.
pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 4318);
/// Other OpenTelemetry tools expect to find this one free for gRPC.
const GRPC_PORT: u16 = 4317;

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

pub fn is_loopback(ip: IpAddr) -> bool {
    ip.to_canonical().is_loopback()
}

/// An address like `wanted` that is free now.
pub fn alternative(wanted: SocketAddr) -> Option<SocketAddr> {
    let nearby = (1..=20).filter_map(|step| wanted.port().checked_add(step)).filter(|port| *port != GRPC_PORT);
    let same_ip = nearby.chain([0]).map(|port| SocketAddr::new(wanted.ip(), port));
    let mut candidates = same_ip.chain([DEFAULT_ADDRESS, SocketAddr::new(DEFAULT_ADDRESS.ip(), 0)]);
    candidates.find_map(|address| TcpListener::bind(address).ok()?.local_addr().ok())
}
