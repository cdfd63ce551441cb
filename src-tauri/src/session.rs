//! The data that the window shows: the user's own, or the demo's.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::sync::{Mutex, watch};
use watchdesk_console::{Console, DataDir, Engine, Error, Options, Result, Service, logging};
use watchdesk_model::address::DEFAULT_ADDRESS;
use watchdesk_server::Listener;

use crate::Args;

const ANY_FREE_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// One data directory, with its engine and its listener.
struct Session {
    console: Console,
    listener: Option<Listener>,
    _engine: Engine,
}

impl Session {
    async fn open(args: &Args, demo: bool) -> Result<Self> {
        let options = Options { data_dir: args.data_dir.clone(), demo, keychain: true };
        // Opening may wait for the keychain, which must not happen on an async thread.
        let opening = tauri::async_runtime::spawn_blocking(move || Console::open(options));
        let console = opening.await.map_err(|_| Error::Interrupted { panicked: true })??;
        let mut engine = Engine::for_window(&console).await?;
        watchdesk_demo::keep_alive(&mut engine);
        if demo {
            console.blocking(watchdesk_demo::prepare).await?;
        }
        // The demo must not take in real traces that were meant for the usual port.
        let usual = if demo { ANY_FREE_PORT } else { DEFAULT_ADDRESS };
        let address = args.listen.filter(|_| demo == args.demo).unwrap_or(usual);
        // A taken port is shown in the window, which offers another.
        let listener = Listener::bind(console.clone(), address).await.ok();
        Ok(Self { console, listener, _engine: engine })
    }
}

pub struct Desk {
    args: Args,
    /// The user's own session goes on receiving and syncing while the demo is shown.
    sessions: Mutex<Vec<Session>>,
    /// The sessions' consoles, for those who cannot wait while one opens.
    consoles: parking_lot::Mutex<Vec<Console>>,
    shown: watch::Sender<Console>,
}

impl Desk {
    pub async fn open(args: Args) -> Result<Self> {
        logging::start(&DataDir::create(args.data_dir.as_deref(), args.demo)?);
        let session = Session::open(&args, args.demo).await?;
        let (consoles, shown) = (vec![session.console.clone()].into(), watch::Sender::new(session.console.clone()));
        Ok(Self { args, consoles, shown, sessions: Mutex::new(vec![session]) })
    }

    pub fn console(&self) -> Console {
        self.shown.borrow().clone()
    }

    pub fn consoles(&self) -> Vec<Console> {
        self.consoles.lock().clone()
    }

    /// The address that was given for the user's own data.
    pub fn own_address(&self) -> Option<SocketAddr> {
        self.args.listen.filter(|_| !self.args.demo)
    }

    pub fn switches(&self) -> watch::Receiver<Console> {
        self.shown.subscribe()
    }

    pub async fn show_demo(&self, demo: bool) -> Result<()> {
        let mut sessions = self.sessions.lock().await;
        if sessions.iter().all(|session| session.console.is_demo() != demo) {
            sessions.push(Session::open(&self.args, demo).await?);
        }
        // Nobody stays signed in to data that is out of sight.
        self.console().blocking(|console| console.access.lock()).await?;
        sessions.retain(|session| demo || !session.console.is_demo());
        *self.consoles.lock() = sessions.iter().map(|session| session.console.clone()).collect();
        if let Some(session) = sessions.iter().find(|session| session.console.is_demo() == demo) {
            self.shown.send_replace(session.console.clone());
        }
        Ok(())
    }

    /// Only loopback: opening the listener to the network is a choice made with `--listen`, not by the web view.
    pub async fn listen_on(&self, address: &str) -> Result<()> {
        let address =
            watchdesk_model::address::parse_address(address).map_err(|error| Error::Invalid(error.to_string()))?;
        if !address.ip().is_loopback() && self.args.listen.is_none_or(|given| given.ip() != address.ip()) {
            return Err(Error::Invalid("to listen beyond this machine, start Watchdesk with --listen".to_owned()));
        }
        let (mut sessions, demo) = (self.sessions.lock().await, self.console().is_demo());
        for session in sessions.iter_mut().filter(|session| session.console.is_demo() == demo) {
            if let Some(old) = session.listener.take() {
                old.stop().await;
            }
            let listener = Listener::bind(session.console.clone(), address).await;
            session.listener = Some(listener.map_err(|error| Error::Invalid(error.to_string()))?);
        }
        Ok(())
    }
}
