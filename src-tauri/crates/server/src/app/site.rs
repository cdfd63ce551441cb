//! Under which names the app answers, which pages may call it, and whom a proxy forwards.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use ipnet::IpNet;
use url::{Host, Origin, Url};

use crate::address::is_loopback;
use crate::routes::Arrival;
use crate::{Serving, Tls};

const FOREIGN_HOST: &str = "this server does not answer under that name. Open it by its own address. Behind a proxy, \
                            start it with --public-url, and have the proxy pass the Host header on";
const FOREIGN_ORIGIN: &str = "a call needs an Origin header with this server's own address. Behind a proxy, start the \
                              server with --public-url";

/// The address or the network of a proxy.
#[derive(Debug, Clone, Copy)]
pub struct Proxy(IpNet);

impl FromStr for Proxy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let network = text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(|ip| ip.to_canonical().into()));
        network.map(Self).ok_or("give an IP address, or a network such as 10.0.0.0/24")
    }
}

/// Gives it as a browser would write the origin.
pub fn parse_public_url(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "https");
    let url = url.ok_or("give the address that people open, beginning with https://")?;
    let origin = url.origin().ascii_serialization();
    if url.as_str() != format!("{origin}/") {
        return Err("give only https://HOST or https://HOST:PORT; Watchdesk cannot be served under a path");
    }
    Ok(origin)
}

#[derive(Clone)]
pub struct Site {
    public: Option<Url>,
    tls: Option<Tls>,
    proxies: Vec<Proxy>,
}

/// A call from a page of the app's own.
#[derive(Clone, Copy)]
pub struct Visit {
    /// Past any proxy.
    pub client: IpAddr,
    pub is_secure: bool,
    pub port: u16,
}

impl Site {
    pub fn new(serving: &Serving, mut proxies: Vec<Proxy>) -> Self {
        let public = serving.public_url.as_deref().and_then(|url| Url::parse(url).ok());
        if public.is_some() {
            proxies.extend([Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()].map(|ip: IpAddr| Proxy(ip.into())));
        }
        Self { public, tls: serving.tls.clone(), proxies }
    }

    pub fn check_host(&self, head: &Parts, arrival: &Arrival) -> Result<(), &'static str> {
        self.own_origins(head, arrival).map(drop)
    }

    pub fn check_call(&self, head: &Parts, arrival: &Arrival) -> Result<Visit, &'static str> {
        let (own, headers) = (self.own_origins(head, arrival)?, &head.headers);
        let is_own = |origin: &HeaderValue| own.iter().any(|own| *origin == own.ascii_serialization());
        let passes = if headers.contains_key(ORIGIN) {
            headers.get_all(ORIGIN).iter().all(is_own)
        } else {
            // A browser leaves it out of a GET, and says in another header whose page asks.
            head.method.is_safe() && headers.get("sec-fetch-site").is_none_or(|site| site == "same-origin")
        };
        if !passes {
            return Err(FOREIGN_ORIGIN);
        }
        let (client, is_secure) = (self.client(headers, arrival.peer.ip()), arrival.is_tls || self.public.is_some());
        Ok(Visit { client, is_secure, port: arrival.address.port() })
    }

    /// The origins that this server's pages can have, given the name under which it was reached. A name that anyone
    /// could point at this machine has none, or a foreign page could pass for one of them.
    fn own_origins(&self, head: &Parts, arrival: &Arrival) -> Result<Vec<Origin>, &'static str> {
        let url = requested(head, arrival.is_tls).ok_or(FOREIGN_HOST)?;
        let (names_loopback, is_address) = match url.host().ok_or(FOREIGN_HOST)? {
            Host::Domain(name) => (name == "localhost", false),
            Host::Ipv4(ip) => (is_loopback(ip.into()), true),
            Host::Ipv6(ip) => (is_loopback(ip.into()), true),
        };
        let is_direct = match self.tls.as_ref().filter(|_| arrival.is_tls) {
            Some(tls) => names_loopback || is_address || url.domain().is_some_and(|name| tls.covers(name)),
            None => names_loopback && is_loopback(arrival.peer.ip()),
        };
        // A proxy passes the public name on, with or without its port, or writes the address that it calls.
        let is_forwarded = self
            .public
            .as_ref()
            .is_some_and(|public| public.host() == url.host() || (is_address && self.is_proxy(arrival.peer.ip())));
        if !is_direct && !is_forwarded {
            return Err(FOREIGN_HOST);
        }
        Ok(self.public.iter().chain(is_direct.then_some(&url)).map(Url::origin).collect())
    }

    fn is_proxy(&self, ip: IpAddr) -> bool {
        self.proxies.iter().any(|Proxy(network)| network.contains(&ip.to_canonical()))
    }

    /// Each proxy appends the address that called it. What stands before the last stranger is the stranger's own word.
    fn client(&self, headers: &HeaderMap, peer: IpAddr) -> IpAddr {
        let lines = headers.get_all("x-forwarded-for");
        let mut hops = lines.iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b',')).rev();
        let mut client = peer;
        while self.is_proxy(client)
            && let Some(caller) = hops.next().and_then(address)
        {
            client = caller;
        }
        client.to_canonical()
    }
}

/// Some proxies add the port.
fn address(hop: &[u8]) -> Option<IpAddr> {
    let text = std::str::from_utf8(hop).ok()?.trim();
    text.parse().ok().or_else(|| Some(text.parse::<SocketAddr>().ok()?.ip()))
}

/// HTTP/2 has the name in `:authority`, with or without a `Host`. `None` unless all of them agree.
fn requested(head: &Parts, is_tls: bool) -> Option<Url> {
    let hosts = head.headers.get_all(HOST);
    let named = hosts.iter().map(|host| Authority::try_from(host.as_bytes()).ok());
    let mut names = named.chain(head.uri.authority().cloned().map(Some));
    let first = names.next()?.filter(|name| !name.as_str().contains('@'))?;
    let scheme = if is_tls { "https" } else { "http" };
    let agree = names.all(|other| other.as_ref() == Some(&first));
    Url::parse(&format!("{scheme}://{first}")).ok().filter(|_| agree)
}
