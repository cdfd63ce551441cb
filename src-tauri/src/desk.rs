//! The data that the window shows: the user's own, the demo's, or a server's.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::sync::{Mutex, watch};
use watchdesk_api::Client;
use watchdesk_console::{Console, DataDir, Engine, Error, Lock, Options, Result, Service, logging};
use watchdesk_server::{Addresses, Listener};

use crate::Args;
use crate::failure::Answer;
use crate::server::Server;
use crate::server::address::Remembered;
use crate::shown::Shown;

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
    /// The one that the window was started on.
    first_dir: DataDir,
    own_dir: DataDir,
    /// The user's own data goes on receiving and syncing while the demo or a server is shown.
    opened: Mutex<Vec<OpenData>>,
    /// Their consoles, for those who cannot wait while one opens.
    consoles: parking_lot::Mutex<Vec<Console>>,
    shown: watch::Sender<Shown>,
    _connected: Option<Lock>,
}

fn local(data: &OpenData) -> Shown {
    Shown::Local(Box::new(Client::new(data.console.clone())))
}

impl Desk {
    pub async fn open(args: Args) -> Result<Self> {
        let dir = |demo| DataDir::create(args.data_dir.as_deref(), demo);
        let (first_dir, own_dir) = (dir(args.demo)?, dir(false)?);
        logging::start(&first_dir);
        let (shown, data, connected) = match Remembered::read(&own_dir).wanted().filter(|_| !args.demo) {
            Some(address) => {
                let connected = own_dir.claim_for_connected_window()?;
                // A `serve` that has the directory keeps it. It may be the very server.
                let data = if own_dir.is_served()? { None } else { Some(OpenData::open(&args, false).await?) };
                (Shown::Server(Box::new(Server::at(address))), data, connected)
            }
            None => {
                let data = OpenData::open(&args, args.demo).await?;
                (local(&data), Some(data), None)
            }
        };
        Ok(Self {
            args,
            first_dir,
            own_dir,
            consoles: data.iter().map(|data| data.console.clone()).collect::<Vec<_>>().into(),
            opened: Mutex::new(data.into_iter().collect()),
            shown: watch::Sender::new(shown),
            _connected: connected,
        })
    }

    pub fn shown(&self) -> Shown {
        self.shown.borrow().clone()
    }

    pub fn consoles(&self) -> Vec<Console> {
        self.consoles.lock().clone()
    }

    pub fn first_dir(&self) -> &DataDir {
        &self.first_dir
    }

    pub fn own_dir(&self) -> &DataDir {
        &self.own_dir
    }

    /// Those at which a second start may ask for this window.
    pub fn dirs(&self) -> Vec<DataDir> {
        let consoles = self.consoles();
        let unopened = (consoles.is_empty() && !self.args.demo).then(|| self.own_dir.clone());
        consoles.iter().map(|console| console.data_dir().clone()).chain(unopened).collect()
    }

    /// The addresses that were given for the user's own data.
    pub fn own_addresses(&self) -> &[SocketAddr] {
        if self.args.demo { &[] } else { &self.args.listen }
    }

    pub fn switches(&self) -> watch::Receiver<Shown> {
        self.shown.subscribe()
    }

    pub async fn show_local(&self, demo: bool) -> Answer<()> {
        let mut opened = self.opened.lock().await;
        let shown = match opened.iter().find(|data| data.console.is_demo() == demo).map(local) {
            Some(shown) => shown,
            None => {
                let data = OpenData::open(&self.args, demo).await?;
                let shown = local(&data);
                opened.push(data);
                shown
            }
        };
        if !demo {
            Remembered::choose(&self.own_dir, None)?;
        }
        self.show(shown, &mut opened).await
    }

    pub async fn show_server(&self, server: Server) -> Answer<()> {
        let mut opened = self.opened.lock().await;
        Remembered::choose(&self.own_dir, Some(&server.address))?;
        self.show(Shown::Server(Box::new(server)), &mut opened).await
    }

    /// A second start with `--connect` or `--local` has changed what is remembered.
    pub async fn show_remembered(&self) -> Answer<()> {
        match Remembered::read(&self.own_dir).wanted() {
            wanted if wanted.as_ref() == self.shown().server().map(|server| &server.address) => Ok(()),
            Some(address) => self.show_server(Server::at(address)).await,
            None => self.show_local(false).await,
        }
    }

    async fn show(&self, shown: Shown, opened: &mut Vec<OpenData>) -> Answer<()> {
        // Nobody stays signed in to data that is out of sight.
        self.shown().lock().await?;
        opened.retain(|data| shown.is_demo() || !data.console.is_demo());
        *self.consoles.lock() = opened.iter().map(|data| data.console.clone()).collect();
        self.shown.send_replace(shown);
        Ok(())
    }

    /// Only loopback: opening the listener to the network is a choice made with `--listen`, not by the web view.
    pub async fn listen_on(&self, address: &str) -> Result<()> {
        let address =
            watchdesk_model::address::parse_address(address).map_err(|error| Error::Invalid(error.to_string()))?;
        if !address.ip().is_loopback() && self.args.listen.iter().all(|given| given.ip() != address.ip()) {
            return Err(Error::Invalid("to listen beyond this machine, start Watchdesk with --listen".to_owned()));
        }
        let (mut opened, demo) = (self.opened.lock().await, self.shown().local()?.console.is_demo());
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
