//! The HTTP client that every fetched source uses.

mod address;
mod body;
mod declared;
mod errors;
mod exchange;
mod once;
mod stream;
mod tls;
pub mod webhook;

use std::sync::Arc;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::Resolve;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Proxy, RequestBuilder, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;
use watchdesk_formats::dense::Restored;
use watchdesk_model::{Setting, SourceConfig};

pub use self::address::{is_loopback, origin};
use self::errors::Route;
pub use self::errors::retry_after;
pub(crate) use self::errors::{found, unless};
pub use self::exchange::{Exchanged, Method, Outgoing};
pub use self::once::{Failed, failure};
pub use self::stream::{Event, Events};
use crate::SourceError;
use crate::budget::Budget;

/// The setting that names a file of further certificates to trust.
pub const CA_FILE: &str = "ca_file";
pub const AUTH_HEADER: &str = "auth_header";
const USER_AGENT: &str = concat!("watchdesk/", env!("CARGO_PKG_VERSION"));

pub(crate) fn settings(auth_header: &'static str) -> [Setting; 2] {
    [
        Setting {
            key: AUTH_HEADER,
            label: "Token header",
            help: "The header that carries the token. With Authorization, it is sent as a bearer token.",
            placeholder: auth_header,
            required: false,
        },
        Setting {
            key: CA_FILE,
            label: "CA file",
            help: "A PEM file of certificates to trust beside the system's.",
            placeholder: "/etc/ssl/company-ca.pem",
            required: false,
        },
    ]
}

/// How calls leave this machine. The default is the system's resolver and proxy.
#[derive(Clone)]
pub struct Network {
    pub resolver: Option<Arc<dyn Resolve>>,
    /// Used for every address, loopback included.
    pub proxy: Option<Url>,
    /// The longest silence of an ordinary read, and so how soon a source that hangs is noticed. A whole call may take
    /// four times its silence, and a stream may be silent for 30 times as long.
    pub patience: Duration,
    /// The longest silence of a call that changes something, and of a read that is known to be slow.
    pub timeout: Duration,
    pub budget: Option<Budget>,
}

impl Default for Network {
    fn default() -> Self {
        let (patience, timeout) = (Duration::from_secs(20), Duration::from_secs(120));
        Self { resolver: None, proxy: None, patience, timeout, budget: None }
    }
}

pub struct Answer<T> {
    pub body: T,
    pub headers: HeaderMap,
}

/// Calls below one address. Routes are given as segments, so no id can lead to another origin.
#[derive(Clone)]
pub struct Http {
    client: Client,
    slow: Client,
    once: Client,
    streaming: Client,
    public: Client,
    lasting: Client,
    base: Url,
    /// Sent with every call, beside the token.
    extra: HeaderMap,
    route: Route,
    timeout: Duration,
    budget: Option<Budget>,
}

impl Http {
    pub fn new(
        config: &SourceConfig,
        token: Option<&SecretString>,
        auth_header: &str,
        network: &Network,
    ) -> Result<Self, SourceError> {
        let base = address::parse_address(&config.url)?;
        let auth_header = config.settings.get(AUTH_HEADER).map_or(auth_header, String::as_str);
        let headers = headers(auth_header, token)?;
        let unusable = |_| SourceError::settings("The proxy's address cannot be used. Check the proxy settings.");
        let proxy = network.proxy.clone().map(Proxy::all).transpose().map_err(unusable)?;
        let proxied = proxy.is_some() || system_proxy_applies(&base);
        let needs_roots = base.scheme() == "https" || proxied;
        let tls = tls::config(config.settings.get(CA_FILE).map(String::as_str), needs_roots)?;
        let tokenless = || {
            let mut builder = Client::builder()
                .user_agent(USER_AGENT)
                .redirect(redirect::Policy::none())
                .connect_timeout(network.patience / 2)
                .read_timeout(network.patience)
                .tls_backend_preconfigured(tls.clone());
            if let Some(resolver) = &network.resolver {
                builder = builder.dns_resolver(resolver.clone());
            }
            match &proxy {
                Some(proxy) => builder.proxy(proxy.clone()),
                None if proxied => builder,
                None => builder.no_proxy(),
            }
        };
        let failed = |_| SourceError::settings("The HTTP client could not be set up.");
        let builder = || tokenless().default_headers(headers.clone());
        let Network { patience, timeout, budget, .. } = network.clone();
        let bounded = |silence: Duration| builder().read_timeout(silence).timeout(silence * 4);
        let streaming = once::never_repeating(builder()).read_timeout(timeout.max(patience * 30));
        Ok(Self {
            client: bounded(patience).build().map_err(failed)?,
            slow: bounded(timeout).build().map_err(failed)?,
            once: once::never_repeating(bounded(timeout)).build().map_err(failed)?,
            streaming: streaming.build().map_err(failed)?,
            public: tokenless().timeout(patience * 4).build().map_err(failed)?,
            lasting: exchange::lasting(builder()).build().map_err(failed)?,
            route: Route { host: address::host(&base), proxied, token_header: token.map(|_| auth_header.to_owned()) },
            base,
            extra: HeaderMap::new(),
            timeout,
            budget,
        })
    }

    /// The same client for reads that may take as long as a call that changes something.
    pub fn slow(&self) -> Self {
        Self { client: self.slow.clone(), ..self.clone() }
    }

    /// How long to wait for a call that changes something.
    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(crate) fn budget(&self) -> Option<&Budget> {
        self.budget.as_ref()
    }

    /// Comes before every call, and so before its time-out begins.
    pub(crate) async fn spend(&self) {
        if let Some(budget) = &self.budget {
            budget.spend().await;
        }
    }

    pub fn address(&self) -> &Url {
        &self.base
    }

    /// The same client below the path and query of `url`. The origin stays, whatever `url` says.
    pub fn below(&self, url: &Url) -> Self {
        let mut moved = self.clone();
        moved.base.set_path(url.path());
        moved.base.set_query(url.query());
        moved
    }

    pub fn with_header(mut self, name: &'static str, value: &'static str) -> Self {
        self.extra.insert(name, HeaderValue::from_static(value));
        self
    }

    /// A header whose value a person typed.
    pub fn with_setting(mut self, name: &'static str, value: &str) -> Result<Self, SourceError> {
        let unfit = |_| SourceError::settings(format!("The setting that is sent as {name} holds a control character."));
        self.extra.insert(name, HeaderValue::try_from(value).map_err(unfit)?);
        Ok(self)
    }

    /// Reads without the token.
    pub async fn get_public<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Answer<T>, SourceError> {
        self.send(self.public.get(self.url(path)?).header(ACCEPT, "application/json")).await
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, String)],
    ) -> Result<Answer<T>, SourceError> {
        self.send(self.client.get(self.url(path)?).query(query)).await
    }

    /// For a call that only reads, and may be repeated. See `post_once` for the others.
    pub async fn post<T: DeserializeOwned>(&self, path: &[&str], body: &Value) -> Result<Answer<T>, SourceError> {
        self.send(self.client.post(self.url(path)?).json(&Restored(body))).await
    }

    /// The last segment may be empty, for a closing slash.
    fn url(&self, path: &[&str]) -> Result<Url, SourceError> {
        if !path.strip_suffix(&[""]).unwrap_or(path).iter().all(|segment| is_segment(segment)) {
            let message = "An id that is empty, is `.` or `..`, or holds a control character cannot stand in a path.";
            return Err(SourceError::protocol(message));
        }
        let mut url = self.base.clone();
        // With no segments the address stays as it is, since a closing slash can matter.
        if !path.is_empty()
            && let Ok(mut segments) = url.path_segments_mut()
        {
            segments.pop_if_empty().extend(path);
        }
        Ok(url)
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<Answer<T>, SourceError> {
        self.spend().await;
        let request = request.headers(self.extra.clone());
        let mut response = request.send().await.map_err(|error| self.route.unreachable(&error))?;
        if !response.status().is_success() {
            return Err(body::refusal(response, &self.route).await);
        }
        let bytes = body::read(&mut response, &self.route).await?;
        Ok(Answer { body: body::parse(&bytes, &self.route)?, headers: std::mem::take(response.headers_mut()) })
    }
}

/// An address drops dots and line breaks from its path, and would then name another route.
pub(crate) fn is_segment(id: &str) -> bool {
    !matches!(id, "" | "." | "..") && !id.contains(char::is_control)
}

/// A proxy's loopback is not ours, so a local source is always called directly.
fn system_proxy_applies(url: &Url) -> bool {
    !address::is_loopback(url) && url.as_str().parse().is_ok_and(|uri| Matcher::from_system().intercept(&uri).is_some())
}

fn headers(auth_header: &str, token: Option<&SecretString>) -> Result<HeaderMap, SourceError> {
    let name = HeaderName::try_from(auth_header).map_err(|_| {
        SourceError::settings("auth_header must be a header's name alone, such as Authorization or x-api-key.")
    })?;
    let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
    if let Some(token) = token.map(|token| token.expose_secret().trim()) {
        // A token with a space in it already names its scheme, as in "Basic ...".
        let scheme = if name == AUTHORIZATION && !token.contains(' ') { "Bearer " } else { "" };
        let mut value = HeaderValue::try_from(format!("{scheme}{token}")).map_err(|_| {
            SourceError::settings("The token holds a line break or a control character. Copy it again.")
        })?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
