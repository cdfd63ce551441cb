//! The data that the window shows: the user's own, or the demo's.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::sync::{Mutex, watch};
use watchdesk_api::Client;
use watchdesk_console::{Console, DataDir, Engine, Error, Options, Result, Service, logging};
use watchdesk_server::{Addresses, Listener};

use crate::Args;

const ANY_FREE_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

fn addresses(args: &Args, demo: bool) -> Addresses {
    let given = if demo == args.demo { args.listen.as_slice() } else { &[] };
    // The demo must not take in real traces that were meant for the usual ports.
    if demo && given.is_empty() { ANY_FREE_PORT.into() } else { Addresses::given_or_default(given) }
}

/// One data directory, with its engine and its listener.
struct OpenData {
    console: Console,
    listener: Option<Listener>,
    _engine: Engine,
}

impl OpenData {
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
        // A taken port is shown in the window, which offers another.
        let listener = Listener::bind(console.clone(), addresses(args, demo)).await.ok();
        Ok(Self { console, listener, _engine: engine })
    }
}

pub struct Desk {
    args: Args,
    /// The user's own data goes on receiving and syncing while the demo is shown.
    opened: Mutex<Vec<OpenData>>,
    /// Their consoles, for those who cannot wait while one opens.
    consoles: parking_lot::Mutex<Vec<Console>>,
    shown: watch::Sender<Client>,
}

impl Desk {
    pub async fn open(args: Args) -> Result<Self> {
        logging::start(&DataDir::create(args.data_dir.as_deref(), args.demo)?);
        let data = OpenData::open(&args, args.demo).await?;
        let (consoles, shown) =
            (vec![data.console.clone()].into(), watch::Sender::new(Client::new(data.console.clone())));
        Ok(Self { args, consoles, shown, opened: Mutex::new(vec![data]) })
    }

    pub fn client(&self) -> Client {
        self.shown.borrow().clone()
    }

    pub fn consoles(&self) -> Vec<Console> {
        self.consoles.lock().clone()
    }

    /// The addresses that were given for the user's own data.
    pub fn own_addresses(&self) -> &[SocketAddr] {
        if self.args.demo { &[] } else { &self.args.listen }
    }

    pub fn switches(&self) -> watch::Receiver<Client> {
        self.shown.subscribe()
    }

    pub async fn show_demo(&self, demo: bool) -> Result<()> {
        let mut opened = self.opened.lock().await;
        if opened.iter().all(|data| data.console.is_demo() != demo) {
            opened.push(OpenData::open(&self.args, demo).await?);
        }
        // Nobody stays signed in to data that is out of sight.
        self.client().blocking(Client::lock).await?;
        opened.retain(|data| demo || !data.console.is_demo());
        *self.consoles.lock() = opened.iter().map(|data| data.console.clone()).collect();
        if let Some(data) = opened.iter().find(|data| data.console.is_demo() == demo) {
            self.shown.send_replace(Client::new(data.console.clone()));
        }
        Ok(())
    }

    /// Only loopback: opening the listener to the network is a choice made with `--listen`, not by the web view.
    pub async fn listen_on(&self, address: &str) -> Result<()> {
        let address =
            watchdesk_model::address::parse_address(address).map_err(|error| Error::Invalid(error.to_string()))?;
        if !address.ip().is_loopback() && self.args.listen.iter().all(|given| given.ip() != address.ip()) {
            return Err(Error::Invalid("to listen beyond this machine, start Watchdesk with --listen".to_owned()));
        }
        let (mut opened, demo) = (self.opened.lock().await, self.client().console.is_demo());
        for data in opened.iter_mut().filter(|data| data.console.is_demo() == demo) {
            if let Some(old) = data.listener.take() {
                old.stop().await;
            }
            let addresses = Addresses { main: address, ..addresses(&self.args, demo) };
            let listener = Listener::bind(data.console.clone(), addresses).await;
            data.listener = Some(listener.map_err(|error| Error::Invalid(error.to_string()))?);
        }
        Ok(())
    }
}
