//! The sockets.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures_util::future::select_all;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use watchdesk_console::{Console, Lock, Service};

use crate::address::{Addresses, alternative, is_loopback};
use crate::capacity::Capacity;
use crate::connection::Connections;
use crate::guard;
use crate::routes::Routes;
use crate::tls::Tls;

/// Senders come back all at once after a restart.
const BACKLOG: u32 = 4096;
/// How long requests in flight get once the listener stops.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error("{address} is in use by another program")]
    InUse { address: SocketAddr },
    #[error("cannot listen on {address}: {cause}")]
    Socket { address: SocketAddr, cause: io::Error },
    #[error("an address other than loopback needs the default token, which cannot be read: {0}")]
    Token(#[from] watchdesk_console::Error),
}

/// Makes the app's routes, each time that a listener starts. The token is cancelled when that stops.
pub type AppRouter = Arc<dyn Fn(CancellationToken) -> Router + Send + Sync>;

/// What a listener does on every address, beyond taking senders' plain HTTP.
#[derive(Clone, Default)]
pub struct Serving {
    pub tls: Option<Tls>,
    /// Where others reach it, such as through a proxy. No sender then gets in without a token.
    pub public_url: Option<String>,
    pub app: Option<AppRouter>,
    /// In place of the usual bytes for all bodies in flight together.
    pub body_memory: Option<usize>,
}

impl Serving {
    /// What senders must call, unless that is plain HTTP at the socket's own address.
    fn url(&self, address: SocketAddr) -> Option<String> {
        self.public_url.clone().or_else(|| {
            Some(match self.tls.as_ref()?.name_for(address.ip()) {
                Some(name) => format!("https://{name}:{}", address.port()),
                None => format!("https://{address}"),
            })
        })
    }
}

/// Listens until it is stopped or dropped.
#[derive(Debug)]
pub struct Listener {
    addresses: Addresses,
    others: Vec<SocketAddr>,
    warning: Option<String>,
    has_tls: bool,
    stop: DropGuard,
    task: JoinHandle<()>,
}

impl Listener {
    pub async fn bind(console: Console, addresses: impl Into<Addresses>) -> Result<Self, BindError> {
        Self::bind_with(console, addresses.into(), Serving::default()).await
    }

    /// The outcome is also recorded in the console's listener state.
    pub async fn bind_with(console: Console, addresses: Addresses, serving: Serving) -> Result<Self, BindError> {
        let wanted = addresses.main;
        let bound = Self::start(console.clone(), addresses, &serving).await;
        match &bound {
            Ok(listener) => {
                let (address, others) = (listener.address(), &listener.others);
                tracing::info!(%address, ?others, "listening");
                let url = serving.url(address);
                if let Err(error) = console.connect.announce_url(url.as_deref()) {
                    tracing::warn!(%error, "commands cannot be told the listener's URL");
                }
                if serving.app.is_some() {
                    console.app.set_public_url(url.clone().unwrap_or_else(|| format!("http://{address}")));
                }
                console.app.update_listener(|state| {
                    state.needs_token = url.is_some() || !is_loopback(address.ip());
                    (state.address, state.url) = (Some(address.to_string()), url);
                    state.other_addresses = others.iter().map(ToString::to_string).collect();
                    (state.problem, state.alternative, state.warning) = (None, None, listener.warning.clone());
                });
            }
            Err(error) => {
                tracing::warn!(%error, "not listening");
                let free = match error {
                    BindError::InUse { address } | BindError::Socket { address, .. } if *address == wanted => {
                        alternative(wanted)
                    }
                    _ => None,
                };
                console.app.update_listener(|state| {
                    (state.problem, state.alternative) = (Some(error.to_string()), free.map(|free| free.to_string()));
                });
            }
        }
        bound
    }

    /// The one that senders are told.
    pub fn address(&self) -> SocketAddr {
        self.addresses.main
    }

    pub fn scheme(&self) -> &'static str {
        if self.has_tls { "https" } else { "http" }
    }

    /// Where it listens besides.
    pub fn other_addresses(&self) -> &[SocketAddr] {
        &self.others
    }

    /// What it was asked for, with the ports that were picked in place of 0.
    pub fn addresses(&self) -> &Addresses {
        &self.addresses
    }

    /// Why it goes without the optional address.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Frees the addresses, then lets the requests in flight finish.
    pub async fn stop(self) {
        drop(self.stop);
        if let Err(error) = self.task.await {
            tracing::warn!(%error, "the listener ended badly");
        }
    }

    async fn start(console: Console, mut addresses: Addresses, serving: &Serving) -> Result<Self, BindError> {
        let (mut sockets, mut warning) = (Vec::new(), None);
        for address in std::iter::once(&mut addresses.main).chain(&mut addresses.more) {
            let socket = Socket::bind(&console, *address).await?;
            *address = socket.address;
            sockets.push(socket);
        }
        let main = addresses.main;
        if let Some(optional) = addresses.optional.filter(|optional| *optional != main) {
            match Socket::bind(&console, optional).await {
                Ok(socket) => sockets.push(socket),
                Err(error) => {
                    tracing::warn!(%error, "not listening on the usual port for gRPC");
                    let url = serving.url(main).unwrap_or_else(|| format!("http://{main}"));
                    warning = Some(format!("{error}. Point gRPC exporters at {url}, which takes gRPC too."));
                }
            }
        }
        let others = sockets.iter().skip(1).map(|socket| socket.address).collect();
        let (capacity, stop) = (Capacity::claim(), CancellationToken::new());
        let routes = Routes::new(console.clone(), serving, capacity, &stop);
        let connections = Connections::new(capacity, routes, serving.tls.clone(), stop.clone());
        let task = tokio::spawn(accept(sockets, connections, console, stop.clone()));
        Ok(Self { addresses, others, warning, has_tls: serving.tls.is_some(), stop: stop.drop_guard(), task })
    }
}

/// The announcement is dropped first, so that it never outlasts the port.
struct Socket {
    _announced: Lock,
    socket: TcpListener,
    address: SocketAddr,
}

impl Socket {
    async fn bind(console: &Console, address: SocketAddr) -> Result<Self, BindError> {
        if !is_loopback(address.ip()) {
            console.tokens.blocking(|tokens| tokens.read_default()).await?;
        }
        let failed = |cause: io::Error| match cause.kind() {
            ErrorKind::AddrInUse => BindError::InUse { address },
            _ => BindError::Socket { address, cause },
        };
        let socket = listen(address).map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        let announced = console.blocking(move |console| console.relay.announce_listener(address)).await;
        Ok(Self { _announced: announced.map_err(|error| failed(io::Error::other(error)))?, socket, address })
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows it would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(sockets: Vec<Socket>, mut connections: Connections, console: Console, stop: CancellationToken) {
    let accepting = async {
        // A different socket is asked first each time, so that a busy one does not keep the others waiting.
        for first in (0..sockets.len()).cycle() {
            connections.room().await;
            let in_turn = sockets[first..].iter().chain(&sockets[..first]);
            let (accepted, index, _) = select_all(in_turn.map(|held| Box::pin(held.socket.accept()))).await;
            match accepted {
                Ok((stream, peer)) => connections.serve(stream, peer, sockets[(first + index) % sockets.len()].address),
                Err(error) => {
                    // Such as too many open files, which trying again at once would not cure.
                    tracing::warn!(%error, "a connection could not be accepted");
                    connections.close_longest_idle();
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    stop.run_until_cancelled(accepting).await;
    // While the socket is held, the same address can only be this listener's and not a successor's.
    console.app.update_listener(|state| {
        if state.address.take_if(|shown| *shown == sockets[0].address.to_string()).is_some() {
            (state.url, state.other_addresses, state.warning) = (None, Vec::new(), None);
        }
    });
    drop(sockets);
    if tokio::time::timeout(GRACE, connections.closed()).await.is_err() {
        tracing::warn!("requests in flight were cut off");
    }
    guard::save_uses(&console).await;
}
