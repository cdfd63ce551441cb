//! Addresses to listen on.

use std::net::{IpAddr, SocketAddr, TcpListener};

use watchdesk_model::address::DEFAULT_ADDRESS;

/// Other OpenTelemetry tools expect to find this one free for gRPC.
const GRPC_PORT: u16 = 4317;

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
