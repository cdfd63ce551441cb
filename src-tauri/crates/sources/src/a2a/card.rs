//! Chooses how to call an agent, from its card.

use url::{Host, Url};
use watchdesk_model::source::SourceErrorKind;

use super::wire::{Card, Offered};
use crate::SourceError;
use crate::http::is_loopback;

/// The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    JsonRpc,
    HttpJson,
    /// JSON-RPC in version 0.3.
    Legacy,
}

impl Binding {
    pub fn label(self) -> &'static str {
        match self {
            Self::JsonRpc => "A2A 1.0 over JSON-RPC",
            Self::HttpJson => "A2A 1.0 over HTTP+JSON",
            Self::Legacy => "A2A 0.3 over JSON-RPC",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Interface {
    pub binding: Binding,
    /// Calls take its path and query, at the origin that was entered.
    pub url: Url,
    /// Which of the agents behind that URL is meant. 0.3 has no place for it.
    pub tenant: Option<String>,
}

/// The best interface on the server at `address`.
pub fn interface(card: &Card, address: &Url) -> Result<Interface, SourceError> {
    let main = card.url.clone().map(|url| Offered {
        url,
        protocol_binding: card.preferred_transport.clone().unwrap_or_else(|| "JSONRPC".to_owned()),
        ..Offered::default()
    });
    let legacy = main.iter().chain(&card.additional_interfaces).filter(|_| card.supported_interfaces.is_empty());
    let unsaid =
        if card.supported_interfaces.is_empty() { card.protocol_version.as_deref().unwrap_or("0.3") } else { "1.0" };
    let read = |offered: &Offered| {
        let url = address.join(&offered.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let version = offered.protocol_version.as_deref().filter(|version| !version.is_empty()).unwrap_or(unsaid);
        let binding = match (version.split('.').next()?, offered.protocol_binding.to_ascii_uppercase().as_str()) {
            ("1", "JSONRPC") => Binding::JsonRpc,
            ("1", "HTTP+JSON") => Binding::HttpJson,
            ("0", "JSONRPC") => Binding::Legacy,
            _ => return None,
        };
        let tenant = offered.tenant.clone().filter(|tenant| !tenant.is_empty() && binding != Binding::Legacy);
        Some(Interface { binding, url, tenant })
    };
    let usable = card.supported_interfaces.iter().chain(legacy).filter_map(read);
    match usable.min_by_key(|one| (!is_same_server(&one.url, address), one.binding)) {
        Some(best) if is_same_server(&best.url, address) => Ok(best),
        Some(Interface { url, .. }) => Err(SourceError::settings(format!(
            "The agent's card says to call {other}, but calls and the token go only to {own}. If you trust {other}, \
             enter it as the address. Otherwise correct the URL in the card.",
            other = url.origin().ascii_serialization(),
            own = address.origin().ascii_serialization(),
        ))),
        None => Err(SourceError::new(
            SourceErrorKind::Protocol,
            "The agent's card offers nothing that Watchdesk speaks: JSON-RPC or HTTP+JSON in A2A 1.0, or JSON-RPC in 0.3.",
        )),
    }
}

/// A card that says `localhost`, `127.0.0.1` or `0.0.0.0` means the machine that serves it.
fn is_same_server(url: &Url, address: &Url) -> bool {
    let is_own = match url.host() {
        Some(Host::Ipv4(ip)) if ip.is_unspecified() => true,
        Some(Host::Ipv6(ip)) if ip.is_unspecified() => true,
        _ => is_loopback(url) || url.host() == address.host(),
    };
    is_own && (url.scheme(), url.port_or_known_default()) == (address.scheme(), address.port_or_known_default())
}
