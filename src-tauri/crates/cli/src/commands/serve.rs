use std::io::{self, Write};
use std::net::SocketAddr;

use watchdesk_console::{Console, Engine};
use watchdesk_model::address::parse_address;
use watchdesk_server::{Addresses, Listener, Serving};

use crate::failure::{Failure, Outcome};
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen, for HTTP and gRPC; may be repeated. Port 0 picks a free one [default: 127.0.0.1:4318 and 127.0.0.1:4317]
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: Vec<SocketAddr>,
    #[command(flatten)]
    team: super::team::Args,
    #[command(flatten)]
    tls: super::tls::Args,
}

pub async fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let mut addresses = Addresses::given_or_default(&args.listen);
    let serving = args.team.serving(args.tls.load()?, &addresses, console)?;
    let _only_serve = Engine::claim_serve(console)?;
    let stop = stop_signal().map_err(|error| Failure::Failed(format!("signals cannot be received: {error}")))?;
    if serving.app.is_some() {
        return serve_team(console, addresses, serving, stop, out).await;
    }
    let mut stop = std::pin::pin!(stop);
    let mut gave_way = Engine::window_is_open(console)?;
    loop {
        if gave_way {
            note("A window is open on this data directory and has taken over. Waiting until it closes.");
        }
        let mut engine = tokio::select! {
            engine = Engine::for_serve(console) => engine?,
            () = &mut stop => return Ok(()),
        };
        add_own_tasks(&mut engine);
        let listener = bind(console, addresses, serving.clone()).await?;
        // Senders must find the same ports again after a window has had its turn.
        addresses = listener.addresses().clone();
        announce(&listener, out);
        gave_way = tokio::select! {
            () = engine.window_opens() => true,
            () = &mut stop => false,
        };
        // The port is free before the lock is, so that the window can bind it.
        listener.stop().await;
        engine.stop().await;
        if !gave_way {
            return Ok(());
        }
    }
}

/// It gives way to no window.
async fn serve_team(
    console: &Console,
    addresses: Addresses,
    serving: Serving,
    stop: impl Future<Output = ()>,
    out: &mut impl Write,
) -> Outcome {
    let _no_window = Engine::claim_for_team(console)?;
    // Before the engine, whose alerts link to the address.
    let listener = bind(console, addresses, serving).await?;
    let mut stop = std::pin::pin!(stop);
    let mut engine = tokio::select! {
        engine = Engine::for_team(console) => engine?,
        () = &mut stop => return Ok(()),
    };
    add_own_tasks(&mut engine);
    note(format_args!("People sign in at {}", console.app.public_url().unwrap_or_default()));
    announce(&listener, out);
    stop.await;
    listener.stop().await;
    engine.stop().await;
    Ok(())
}

fn add_own_tasks(engine: &mut Engine) {
    watchdesk_demo::keep_alive(engine);
    // The log file is on the disk that may be full.
    engine.spawn((*engine.console().app).clone().report_alarms(|line| note(line)));
}

async fn bind(console: &Console, addresses: Addresses, serving: Serving) -> Outcome<Listener> {
    Listener::bind_with(console.clone(), addresses, serving).await.map_err(|error| Failure::Failed(error.to_string()))
}

fn announce(listener: &Listener, out: &mut impl Write) {
    let others = listener.other_addresses().iter().map(|address| ("Also listening", *address));
    for (words, address) in [("Listening", listener.address())].into_iter().chain(others) {
        // Serving goes on whether or not anybody reads this.
        writeln!(out, "{words} on {}://{address}", listener.scheme()).and_then(|()| out.flush()).ok();
        if !address.ip().is_loopback() {
            note(
                "This address is not loopback, so senders need a token: `watchdesk token` prints one, and `watchdesk token add NAME` makes one for each.",
            );
        }
    }
    if let Some(warning) = listener.warning() {
        note(warning);
    }
}

/// Listens from this call on, and not only once it is awaited.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
