//! Says why a call failed and what to do about it.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{DATE, HeaderMap, LOCATION, RETRY_AFTER};
use rustls::CertificateError;
use watchdesk_model::SourceErrorKind;

use crate::SourceError;

/// A mistaken Retry-After must not silence a source for good.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
const CHECK_PROXY: &str = "Check the proxy settings (HTTPS_PROXY, HTTP_PROXY), or add the host to NO_PROXY.";

/// The way that calls take to a source.
#[derive(Clone)]
pub(super) struct Route {
    pub host: String,
    pub proxied: bool,
    /// Set if a token is sent.
    pub token_header: Option<String>,
}

impl Route {
    /// No whole answer came.
    pub fn unreachable(&self, error: &reqwest::Error) -> SourceError {
        let host = &self.host;
        let (trouble, message) = match tls_error(error) {
            Some(rustls::Error::InvalidCertificate(fault)) => {
                (SourceErrorKind::Certificate, format!("The certificate of {host} {}", certificate_fault(fault)))
            }
            Some(_) => (
                SourceErrorKind::Connection,
                format!("No secure connection to {host} could be agreed. If it serves plain HTTP, use http://."),
            ),
            None if self.proxied && error.is_connect() => (
                SourceErrorKind::Proxy,
                format!("The proxy is unreachable or would not connect to {host}. {CHECK_PROXY}"),
            ),
            None if error.is_dns() => (
                SourceErrorKind::Dns,
                format!("The name {host} was not found in DNS. Check its spelling, and your network or VPN."),
            ),
            None if error.is_timeout() => (
                SourceErrorKind::Timeout,
                format!("{host} timed out. Check that the server is running and reachable from here."),
            ),
            None if error.is_connect() => (
                SourceErrorKind::Connection,
                format!("Could not connect to {host}. Check that the server is running, and its address and port."),
            ),
            None => (
                SourceErrorKind::Connection,
                format!("The connection to {host} broke off. Check the server, and whether it needs https://."),
            ),
        };
        SourceError::new(trouble, message)
    }

    /// The answer's status is not a success.
    pub fn refused(&self, response: &Response) -> SourceError {
        let (host, status) = (&self.host, response.status().as_u16());
        let (trouble, message) = match (status, &self.token_header) {
            (401, None) => {
                (SourceErrorKind::Unauthorized, format!("{host} needs a token (401). Give this source one."))
            }
            (401, Some(header)) => (
                SourceErrorKind::Unauthorized,
                format!("{host} refused the token (401). Check it, and that the server reads the header {header}."),
            ),
            (403, None) => (SourceErrorKind::Forbidden, format!("{host} refused access (403). It may need a token.")),
            (403, Some(_)) => (
                SourceErrorKind::Forbidden,
                format!("{host} refused access (403). Check that the token may read runs."),
            ),
            (407, _) => (SourceErrorKind::Proxy, format!("The proxy wants credentials (407). {CHECK_PROXY}")),
            (502 | 504, _) if self.proxied && response.url().scheme() == "http" => {
                (SourceErrorKind::Proxy, format!("The proxy got no answer from {host} ({status}). {CHECK_PROXY}"))
            }
            (408, _) => {
                (SourceErrorKind::Timeout, format!("{host} timed out (408). Check the network between here and there."))
            }
            (429, _) => {
                (SourceErrorKind::RateLimited, format!("{host} is limiting requests (429). Wait, or raise its limit."))
            }
            (500.., _) => {
                (SourceErrorKind::Server, format!("{host} failed with status {status}. Its own log may say why."))
            }
            (300..=399, _) => {
                let to = redirect_origin(response).unwrap_or_else(|| "another address".to_owned());
                let advice = "Redirects are not followed, so give the final address.";
                (SourceErrorKind::Protocol, format!("{host} redirects to {to} ({status}). {advice}"))
            }
            _ => (
                SourceErrorKind::Protocol,
                format!("{host} answered with status {status}. Check the source's address and kind."),
            ),
        };
        let retry_after = retry_after(response.headers(), SystemTime::now());
        SourceError { status: Some(status), retry_after, ..SourceError::new(trouble, message) }
    }
}

/// `None` for a 404.
pub(crate) fn found<T>(answer: Result<T, SourceError>) -> Result<Option<T>, SourceError> {
    unless(&[404], answer)
}

/// `None` for a status that is among `absent`.
pub(crate) fn unless<T>(absent: &[u16], answer: Result<T, SourceError>) -> Result<Option<T>, SourceError> {
    match answer {
        Err(error) if error.status.is_some_and(|status| absent.contains(&status)) => Ok(None),
        answer => answer.map(Some),
    }
}

/// Reads seconds or a date. A date counts from the answer's own `Date`, because clocks disagree.
pub fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let wait = match text(RETRY_AFTER)?.parse::<f64>() {
        Ok(seconds) if seconds >= 0.0 => Duration::try_from_secs_f64(seconds).unwrap_or(LONGEST_WAIT),
        _ => date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or(now)).unwrap_or_default(),
    };
    Some(wait.min(LONGEST_WAIT))
}

/// Only the origin: the rest may hold a credential.
fn redirect_origin(response: &Response) -> Option<String> {
    let target = response.url().join(response.headers().get(LOCATION)?.to_str().ok()?).ok()?;
    (target.origin() != response.url().origin()).then(|| target.origin().ascii_serialization())
}

fn certificate_fault(fault: &CertificateError) -> &'static str {
    use CertificateError::*;
    match fault {
        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => {
            "has expired or is not valid yet. Renew it, or check this machine's clock."
        }
        NotValidForName | NotValidForNameContext { .. } => "is for another name. Use the name that it was issued for.",
        _ => "is not trusted. If it is self-signed or from your own authority, give a CA file (ca_file).",
    }
}

fn tls_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    // An I/O error's `source` skips the error that it wraps.
    let inner = |error: &&'a (dyn Error + 'static)| match error.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => (*error).source(),
    };
    std::iter::successors(Some(error), inner).find_map(|error| error.downcast_ref())
}
