//! The socket and its connections.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::sync::{CancellationToken, DropGuard};
use watchdesk_console::{Console, Lock, Service};

use crate::address::{alternative, is_loopback};
use crate::routes;

/// Further connections wait in the system's queue.
pub const MOST_CONNECTIONS: usize = 512;
/// For a request's headers, and so also for an idle connection. Exporters flush far more often.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long requests in flight get once the listener stops.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error("{address} is in use by another program")]
    InUse { address: SocketAddr },
    #[error("cannot listen on {address}: {cause}")]
    Socket { address: SocketAddr, cause: std::io::Error },
    #[error("an address other than loopback needs the bearer token, which cannot be read: {0}")]
    Token(#[from] watchdesk_console::Error),
}

/// Listens until it is stopped or dropped.
#[derive(Debug)]
pub struct Listener {
    address: SocketAddr,
    stop: DropGuard,
    task: JoinHandle<()>,
}

impl Listener {
    /// The outcome is also recorded in the console's listener state.
    pub async fn bind(console: Console, address: SocketAddr) -> Result<Self, BindError> {
        let bound = Self::start(console.clone(), address).await;
        match &bound {
            Ok(Self { address, .. }) => {
                tracing::info!(%address, "listening");
                console.app.update_listener(|state| {
                    (state.address, state.needs_token) = (Some(address.to_string()), !is_loopback(address.ip()));
                    (state.problem, state.alternative) = (None, None);
                });
            }
            Err(error) => {
                tracing::warn!(%error, "not listening");
                let free = if let BindError::Token(_) = error { None } else { alternative(address) };
                console.app.update_listener(|state| {
                    (state.problem, state.alternative) = (Some(error.to_string()), free.map(|free| free.to_string()));
                });
            }
        }
        bound
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Frees the address, then lets the requests in flight finish.
    pub async fn stop(self) {
        drop(self.stop);
        if let Err(error) = self.task.await {
            tracing::warn!(%error, "the listener ended badly");
        }
    }

    async fn start(console: Console, address: SocketAddr) -> Result<Self, BindError> {
        let token = if is_loopback(address.ip()) {
            None
        } else {
            Some(console.blocking(|console| console.keys.listener_token()).await?)
        };
        let failed = |cause: std::io::Error| match cause.kind() {
            ErrorKind::AddrInUse => BindError::InUse { address },
            _ => BindError::Socket { address, cause },
        };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        let announced = console.blocking(move |console| console.relay.announce_listener(address)).await;
        let socket = Socket { _announced: announced.map_err(|error| failed(std::io::Error::other(error)))?, socket };
        let stop = CancellationToken::new();
        let router = routes::router(console.clone(), token, stop.clone());
        let task = tokio::spawn(accept(socket, address, router, console, stop.clone()));
        Ok(Self { address, stop: stop.drop_guard(), task })
    }
}

/// The announcement is dropped first, so that it never outlasts the port.
struct Socket {
    _announced: Lock,
    socket: TcpListener,
}

async fn accept(held: Socket, address: SocketAddr, router: Router, console: Console, stop: CancellationToken) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            () = stop.cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = held.socket.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                Ok((stream, _)) => drop(connections.spawn(serve(stream, router.clone(), console.clone(), stop.clone()))),
                Err(error) => {
                    // Such as too many open files, which trying again at once would not cure.
                    tracing::warn!(%error, "a connection could not be accepted");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    // While the socket is held, the same address can only be this listener's and not a successor's.
    console.app.update_listener(|state| drop(state.address.take_if(|shown| *shown == address.to_string())));
    drop(held);
    if tokio::time::timeout(GRACE, connections.join_all()).await.is_err() {
        tracing::warn!("requests in flight were cut off");
    }
}

async fn serve(stream: TcpStream, router: Router, console: Console, stop: CancellationToken) {
    // Failing to set it costs only latency.
    stream.set_nodelay(true).ok();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    let ended = tokio::select! {
        ended = connection.as_mut() => ended,
        () = stop.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if ended.is_err_and(|error| error.is_parse_version_h2()) {
        let advice = "this port takes OTLP over HTTP/1.1; set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf";
        routes::record(&console, "gRPC or HTTP/2".to_owned(), false, advice.to_owned());
    }
}
