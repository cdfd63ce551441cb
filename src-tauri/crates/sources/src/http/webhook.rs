//! Posts to a webhook. Its URL is a secret, the host included, so no message quotes any of it.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::{Duration, SystemTime};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Response, redirect};
use url::{Host, Url};
use watchdesk_model::SourceErrorKind;

use super::errors::Route;
use super::{USER_AGENT, is_loopback, once, retry_after, system_proxy_applies, tls};
use crate::SourceError;

const TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_URL: usize = 2000;
/// After a 410, by which a receiver says that it wants no more.
const GONE_PAUSE: Duration = Duration::from_secs(60 * 60);

#[derive(Debug, thiserror::Error)]
#[error("The URL leads to a link-local address, or to one that names no single machine. Alerts are not sent there.")]
struct Forbidden;

/// Link-local addresses, at which clouds serve a machine's credentials, and those that name no single machine.
pub fn is_forbidden(address: IpAddr) -> bool {
    const EC2_METADATA: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);
    match address.to_canonical() {
        IpAddr::V4(v4) => v4.is_link_local() || v4.is_unspecified() || v4.is_multicast() || v4.is_broadcast(),
        // NAT64 carries an IPv4 address in the last 32 bits.
        IpAddr::V6(v6) if v6.segments()[..2] == [0x64, 0xff9b] => {
            is_forbidden(Ipv4Addr::from_bits(v6.to_bits() as u32).into())
        }
        IpAddr::V6(v6) => v6.is_unicast_link_local() || v6.is_unspecified() || v6.is_multicast() || v6 == EC2_METADATA,
    }
}

/// It connects nowhere. A name's addresses are checked at each connection.
pub fn parse_url(text: &str) -> Result<Url, SourceError> {
    let text = text.trim();
    let is_one_word = text.len() <= LONGEST_URL && !text.contains(char::is_whitespace);
    let url = Url::parse(text).ok().filter(|url| is_one_word && matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        SourceError::settings(format!(
            "The URL must start with https:// and a host, hold no spaces, and have at most {LONGEST_URL} characters."
        ))
    })?;
    let address: Option<IpAddr> = match url.host() {
        Some(Host::Ipv4(address)) => Some(address.into()),
        Some(Host::Ipv6(address)) => Some(address.into()),
        _ => None,
    };
    if address.is_some_and(is_forbidden) {
        return Err(SourceError::settings(Forbidden.to_string()));
    }
    if url.scheme() == "http" && !is_loopback(&url) {
        return Err(SourceError::settings(
            "The URL must start with https://. It is a secret, so plain HTTP is only for this machine's loopback.",
        ));
    }
    Ok(url)
}

/// The connection goes to the very addresses that were checked, so a name cannot change them in between.
struct CheckedResolver;

impl Resolve for CheckedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let mut found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            found.retain(|address| !is_forbidden(address.ip()));
            if found.is_empty() { Err(Forbidden.into()) } else { Ok(Box::new(found.into_iter()) as Addrs) }
        })
    }
}

/// Where a webhook's messages go.
pub struct Receiver {
    client: Client,
    url: Url,
    route: Route,
}

impl Receiver {
    /// It blocks while the certificates are read.
    pub fn new(url: &str, ca_file: Option<&str>) -> Result<Self, SourceError> {
        let url = parse_url(url)?;
        let proxied = system_proxy_applies(&url);
        let builder = once::never_repeating(Client::builder())
            .user_agent(USER_AGENT)
            .redirect(redirect::Policy::none())
            .timeout(TIMEOUT)
            .dns_resolver(CheckedResolver)
            .tls_backend_preconfigured(tls::config(ca_file, url.scheme() == "https")?);
        let client = if proxied { builder } else { builder.no_proxy() }.build();
        let client = client.map_err(|_| SourceError::settings("The HTTP client could not be set up."))?;
        Ok(Self { client, url, route: Route { host: "the receiver".to_owned(), proxied, token_header: None } })
    }

    /// Gives the status of a success. The answer's body is never read.
    pub async fn post(&self, headers: Vec<(&'static str, String)>, json: String) -> Result<u16, SourceError> {
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(json);
        let request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = request.send().await.map_err(|error| self.unreachable(&error))?;
        if response.status().is_success() { Ok(response.status().as_u16()) } else { Err(refused(&response)) }
    }

    fn unreachable(&self, error: &reqwest::Error) -> SourceError {
        let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
        if causes.any(|cause| cause.is::<Forbidden>()) {
            return SourceError::settings(Forbidden.to_string());
        }
        let failure = self.route.unreachable(error);
        let message = match failure.trouble {
            SourceErrorKind::Dns => "The URL's host was not found in DNS. Check its spelling, and the network.".into(),
            SourceErrorKind::Timeout => format!("The receiver did not answer within {} seconds.", TIMEOUT.as_secs()),
            _ => return failure,
        };
        SourceError { message, ..failure }
    }
}

fn refused(response: &Response) -> SourceError {
    let status = response.status().as_u16();
    let meaning = match status {
        300..=399 => "Redirects are not followed, so add the webhook again with its final URL.",
        400 | 415 | 422 => "It did not take the message. Check that it expects this webhook's format.",
        401 | 403 => "It refused access. Check that the URL still holds, and any signing secret that it has.",
        404 | 410 => "It knows no such webhook, which may have been deleted there, or its channel archived.",
        429 => "It is limiting requests.",
        _ => "Its own log may say why.",
    };
    let retry_after = retry_after(response.headers(), SystemTime::now()).or((status == 410).then_some(GONE_PAUSE));
    let message = format!("The receiver answered with status {status}. {meaning}");
    SourceError { status: Some(status), retry_after, ..SourceError::protocol(message) }
}
