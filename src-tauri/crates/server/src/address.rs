//! Addresses to listen on.

use std::net::{IpAddr, SocketAddr, TcpListener};

use watchdesk_model::address::DEFAULT_ADDRESS;

/// Where OTLP/gRPC exporters send by default.
const GRPC_ADDRESS: SocketAddr = SocketAddr::new(DEFAULT_ADDRESS.ip(), 4317);

/// Each takes both HTTP and gRPC.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Addresses {
    /// The one that senders are told.
    pub main: SocketAddr,
    pub more: Vec<SocketAddr>,
    /// Done without if it cannot be had.
    pub optional: Option<SocketAddr>,
}

impl Addresses {
    /// These alone, or else the two to which exporters send by default.
    pub fn given_or_default(given: &[SocketAddr]) -> Self {
        match given {
            [main, more @ ..] => Self { main: *main, more: more.to_vec(), optional: None },
            [] => Self { main: DEFAULT_ADDRESS, more: Vec::new(), optional: Some(GRPC_ADDRESS) },
        }
    }
}

impl From<SocketAddr> for Addresses {
    fn from(address: SocketAddr) -> Self {
        Self::given_or_default(&[address])
    }
}

pub fn is_loopback(ip: IpAddr) -> bool {
    ip.to_canonical().is_loopback()
}

/// An address like `wanted` that is free now.
pub fn alternative(wanted: SocketAddr) -> Option<SocketAddr> {
    let nearby =
        (1..=20).filter_map(|step| wanted.port().checked_add(step)).filter(|port| *port != GRPC_ADDRESS.port());
    let same_ip = nearby.chain([0]).map(|port| SocketAddr::new(wanted.ip(), port));
    let mut candidates = same_ip.chain([DEFAULT_ADDRESS, SocketAddr::new(DEFAULT_ADDRESS.ip(), 0)]);
    candidates.find_map(|address| TcpListener::bind(address).ok()?.local_addr().ok())
}
