//! The address that a person typed.

use url::{Host, Url};

use crate::SourceError;

/// The address is stored in clear, so it may hold nothing that could be a credential.
pub(super) fn parse_address(text: &str) -> Result<Url, SourceError> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
    let url = url.ok_or_else(|| {
        SourceError::settings("The address must be a URL that starts with http:// or https://, followed by a host.")
    })?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(SourceError::settings("The address holds credentials. Remove them, and give a token instead."));
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(SourceError::settings("The address must not have a query or a fragment. Remove the ? or # part."));
    }
    Ok(url)
}

/// Scheme, host and port: the reach of a token.
pub fn origin(address: &str) -> Option<String> {
    parse_address(address).ok().map(|url| url.origin().ascii_serialization())
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// With its port, unless that is the scheme's own.
pub(super) fn host(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_owned()
}
