//! The open connections, each in HTTP/1.1 or HTTP/2, and which of them gives way when there are too many.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::Response;
use http_body_util::BodyExt;
use hyper::Request;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use crate::address::is_loopback;
use crate::capacity::Capacity;
use crate::metrics::Reason;
use crate::routes::{self, Arrival, Routes};
use crate::tls::Tls;

/// For a request's headers, and so also for an idle HTTP/1.1 connection. Exporters flush far more often.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// A gRPC channel is meant to last, and its client reports each time that it is closed.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// What a new connection gets for its first request, and a closing one for its last answer, however full it is.
const MOMENT: Duration = Duration::from_secs(1);
/// Bounds a request's headers, and what an idle connection holds on to.
const BUFFER_BYTES: usize = 64 << 10;
const MOST_STREAMS: u32 = 100;
const WARNING_INTERVAL: Duration = Duration::from_secs(60);
const TLS_HANDSHAKE: u8 = 0x16;

/// From when a connection may be closed to make room, and its number.
type Place = (Instant, u64);
/// The connections without a request in progress, each with the way to close it.
type Idle = Arc<Mutex<BTreeMap<Place, CancellationToken>>>;

pub struct Connections {
    tasks: JoinSet<()>,
    idle: Idle,
    accepted: u64,
    last_warning: Option<Instant>,
    capacity: Capacity,
    routes: Arc<Routes>,
    tls: Option<Tls>,
    stop: CancellationToken,
}

impl Connections {
    pub fn new(capacity: Capacity, routes: Routes, tls: Option<Tls>, stop: CancellationToken) -> Self {
        let (tasks, idle) = (JoinSet::new(), Idle::default());
        Self { tasks, idle, accepted: 0, last_warning: None, capacity, routes: Arc::new(routes), tls, stop }
    }

    /// Returns once another connection can be accepted.
    pub async fn room(&mut self) {
        while self.tasks.len() >= self.capacity.open {
            self.tasks.join_next().await;
        }
    }

    /// `address` is the one on which its socket listens.
    pub fn serve(&mut self, stream: TcpStream, peer: SocketAddr, address: SocketAddr) {
        while self.tasks.try_join_next().is_some() {}
        let is_full = self.tasks.len() >= self.capacity.served;
        if is_full && self.last_warning.is_none_or(|last| last.elapsed() > WARNING_INTERVAL) {
            self.last_warning = Some(Instant::now());
            let limit = self.capacity.served;
            tracing::warn!(limit, "too many connections: idle ones are closed, or else new ones get a 503");
        }
        self.accepted += 1;
        let is_local = is_loopback(peer.ip()) || stream.local_addr().is_ok_and(|own| own.ip() == peer.ip());
        let is_turned_away = is_full && !self.close_longest_idle();
        self.routes.shared.metrics.connections.inc();
        let connection = Connection {
            number: self.accepted,
            arrival: Arrival { address, peer, is_tls: false, is_local, is_turned_away },
            activity: watch::Sender::new(Activity::default()),
            close: self.stop.child_token(),
            idle: self.idle.clone(),
            routes: self.routes.clone(),
        };
        if !connection.arrival.is_turned_away {
            connection.activity.send_modify(|activity| connection.rest(activity, Instant::now() + MOMENT));
        }
        self.tasks.spawn(Arc::new(connection).serve(stream, self.tls.clone()));
    }

    /// False if none is idle.
    pub fn close_longest_idle(&self) -> bool {
        let mut idle = self.idle.lock();
        let longest = idle.first_entry().filter(|entry| entry.key().0 <= Instant::now());
        longest.map(|entry| entry.remove().cancel()).is_some()
    }

    pub async fn closed(mut self) {
        while self.tasks.join_next().await.is_some() {}
    }
}

struct Connection {
    number: u64,
    arrival: Arrival,
    activity: watch::Sender<Activity>,
    close: CancellationToken,
    idle: Idle,
    routes: Arc<Routes>,
}

#[derive(Default)]
struct Activity {
    /// In progress. HTTP/2 has several at a time.
    requests: usize,
    was_used: bool,
    place: Option<Place>,
}

impl Connection {
    async fn serve(self: Arc<Self>, stream: TcpStream, tls: Option<Tls>) {
        // Failing to set it costs only latency.
        stream.set_nodelay(true).ok();
        let mut is_over = pin!(self.close.run_until_cancelled(self.idle_for(|activity| self.patience(activity))));
        // It counts as idle until its first request, so a handshake that stalls gives way to others.
        let stream = tokio::select! {
            biased;
            opened = self.open(stream, tls) => opened,
            _ = &mut is_over => None,
        };
        let Some(stream) = stream else { return };
        let (this, arrival) = (self.clone(), Arrival { is_tls: matches!(stream, Either::Right(_)), ..self.arrival });
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(arrival);
            this.begin_request();
            let in_progress = scopeguard::guard(this.clone(), |this| this.end_request());
            let router = this.routes.choose(request.method(), request.uri().path(), arrival);
            let answer = TowerToHyperService::new(router.clone()).call(request);
            async move {
                answer.await.map(|response: Response| {
                    if !goes_on(&response) {
                        return response;
                    }
                    // The closure lives as long as the body.
                    let holding = move |error: axum::Error| {
                        let _held = &in_progress;
                        error
                    };
                    response.map(|body| Body::new(body.map_err(holding)))
                })
            }
        });
        let mut http = auto::Builder::new(TokioExecutor::new());
        http.http1().timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(BUFFER_BYTES);
        http.http2().max_concurrent_streams(MOST_STREAMS);
        let mut serving = pin!(http.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            _ = serving.as_mut() => return,
            _ = is_over => serving.as_mut().graceful_shutdown(),
        }
        // HTTP/2 would wait for the client to confirm, which an idle one may never do.
        tokio::select! {
            _ = serving => {}
            () = self.idle_for(|_| MOMENT) => {}
        }
    }

    /// Plain HTTP to an address with TLS is let through, so that it can be told what is wrong.
    async fn open(&self, stream: TcpStream, tls: Option<Tls>) -> Option<Either<TcpStream, Box<TlsStream<TcpStream>>>> {
        let mut first = [0];
        stream.peek(&mut first).await.ok()?;
        if first != [TLS_HANDSHAKE] {
            return Some(Either::Left(stream));
        }
        let advice = match tls {
            None => Some("the sender used TLS, which this address does not speak; begin its endpoint with http://"),
            Some(tls) => match timeout(HANDSHAKE_TIMEOUT, tls.acceptor.accept(stream)).await {
                Ok(Ok(stream)) => return Some(Either::Right(Box::new(stream))),
                Ok(Err(error))
                    if matches!(
                        error.get_ref().and_then(|cause| cause.downcast_ref()),
                        Some(rustls::Error::AlertReceived(_))
                    ) =>
                {
                    Some("a client refused the certificate; it must trust its authority, and call one of its names")
                }
                _ => None,
            },
        };
        tracing::debug!(peer = %self.arrival.peer, "a TLS handshake failed");
        self.routes.shared.metrics.note_refusal(Reason::TLS);
        if let Some(advice) = advice {
            routes::record(&self.routes.shared.console, "TLS".to_owned(), false, advice.to_owned());
        }
        None
    }

    fn patience(&self, activity: &Activity) -> Duration {
        match (self.arrival.is_turned_away, activity.was_used) {
            (true, _) => MOMENT,
            (false, false) => HEADER_TIMEOUT,
            (false, true) => IDLE_TIMEOUT,
        }
    }

    /// Returns once no request has been in progress for that long.
    async fn idle_for(&self, patience: impl Fn(&Activity) -> Duration) {
        let mut changes = self.activity.subscribe();
        loop {
            let idle = changes.wait_for(|activity| activity.requests == 0).await.map(|activity| patience(&activity));
            if timeout(idle.unwrap_or_default(), changes.changed()).await.is_err() {
                return;
            }
        }
    }

    fn begin_request(&self) {
        self.activity.send_modify(|activity| {
            (activity.requests, activity.was_used) = (activity.requests + 1, true);
            self.wake(activity);
        });
    }

    fn end_request(&self) {
        if self.arrival.is_turned_away {
            self.close.cancel();
        }
        self.activity.send_modify(|activity| {
            activity.requests -= 1;
            if activity.requests == 0 && !self.close.is_cancelled() {
                self.rest(activity, Instant::now());
            }
        });
    }

    fn rest(&self, activity: &mut Activity, from: Instant) {
        self.idle.lock().insert(*activity.place.insert((from, self.number)), self.close.clone());
    }

    fn wake(&self, activity: &mut Activity) {
        if let Some(place) = activity.place.take() {
            self.idle.lock().remove(&place);
        }
    }
}

/// A stream of events or a download, which is still in progress long after its headers have gone.
fn goes_on(response: &Response) -> bool {
    let headers = response.headers();
    headers.contains_key(CONTENT_DISPOSITION)
        || headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.routes.shared.metrics.connections.dec();
        self.activity.send_modify(|activity| self.wake(activity));
    }
}
