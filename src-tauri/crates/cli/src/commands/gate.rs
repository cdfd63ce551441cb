use std::ffi::OsString;
use std::time::Duration;

use watchdesk_console::Console;
use watchdesk_mcp::gate::{self, Options, Remote, Target};
use watchdesk_model::address::DEFAULT_ADDRESS;

use super::serve::stop_signal;
use crate::failure::{Failure, Outcome};
use crate::terminal::note;

const LONGEST_WAIT_S: f64 = 86_400.0;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true).args(["url", "command"]))]
pub struct Args {
    /// The server's name in the policy, and the source that its executions are filed under
    #[arg(long)]
    name: String,
    /// Where the window listens
    #[arg(long, value_name = "URL", default_value_t = format!("http://{DEFAULT_ADDRESS}"))]
    console: String,
    /// The server's address, for streamable HTTP
    #[arg(long)]
    url: Option<String>,
    /// The environment variable that holds a token for --url
    #[arg(long, value_name = "VAR", conflicts_with = "command")]
    token_env: Option<String>,
    /// The header that carries the token [default: Authorization, as a bearer token]
    #[arg(long, value_name = "NAME", conflicts_with = "command", requires = "token_env")]
    token_header: Option<String>,
    /// A PEM file of certificates to trust for --url, beside the system's
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    ca_file: Option<String>,
    /// How long a call waits for a person before the agent is told to repeat it
    #[arg(long, value_name = "SECONDS", default_value = "50", value_parser = seconds, env = "WATCHDESK_GATE_HOLD")]
    hold: Duration,
    /// How long a server's question waits before it is cancelled
    #[arg(long, value_name = "SECONDS", default_value = "180", value_parser = seconds)]
    question_timeout: Duration,
    /// The command that starts the server, for stdio
    #[arg(last = true)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_WAIT_S);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("expected more than 0 and at most {LONGEST_WAIT_S}"))
}

fn token(variable: String) -> Outcome<secrecy::SecretString> {
    let token = std::env::var(variable).ok().filter(|token| !token.trim().is_empty());
    // The name is not repeated: it may be the token itself, given by mistake.
    token.map(Into::into).ok_or_else(|| Failure::Failed("the variable that --token-env names is not set".to_owned()))
}

/// A closed terminal ends the gate as orderly as its client would.
fn stop_or_hang_up() -> std::io::Result<impl Future<Output = ()>> {
    let stop = stop_signal()?;
    #[cfg(unix)]
    let stop = {
        let mut hang_up = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
        async move {
            tokio::select! {
                () = stop => {}
                _ = hang_up.recv() => {}
            }
        }
    };
    Ok(stop)
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let Args { name, token_header, ca_file, hold, question_timeout, .. } = args;
    let token = args.token_env.map(token).transpose()?;
    let remote = |url| Target::Remote(Remote { url, token, token_header, ca_file });
    let target = args.url.map_or(Target::Command(args.command), remote);
    let warn = |text: &str| note(format_args!("watchdesk: {text}"));
    let options = Options { name, listener: args.console, target, hold, question_timeout, warn };

    let failed = |error: std::io::Error| Failure::Failed(format!("the gate could not start: {error}"));
    // On one thread, messages keep their order.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let served = runtime.block_on(async {
        gate::serve(console.clone(), options, stop_or_hang_up().map_err(failed)?).await.map_err(Failure::Failed)
    });
    runtime.shutdown_background();
    served
}
