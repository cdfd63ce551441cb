use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use watchdesk_console::Console;
use watchdesk_console::relay::is_own_token;
use watchdesk_mcp::gate::{self, ConsoleLink, Options, Remote, RemoteConsole, Target};
use watchdesk_model::address::{DEFAULT_ADDRESS, parse_address};

use super::serve::stop_signal;
use crate::failure::{Failure, Outcome};
use crate::terminal::note;

const LONGEST_WAIT_S: f64 = 86_400.0;
const URL: &str = "WATCHDESK_URL";
const TOKEN: &str = "WATCHDESK_TOKEN";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true).args(["url", "command"]))]
pub struct Args {
    /// The server's name in the policy, and the source of its executions unless a sender's token fixes that
    #[arg(long)]
    name: String,
    /// Where Watchdesk listens [default: http://127.0.0.1:4318, or with a token WATCHDESK_URL]
    ///
    /// With a sender's token in WATCHDESK_TOKEN, this may be a server on another machine, and no database is opened.
    #[arg(long, value_name = "URL")]
    console: Option<String>,
    /// A file that holds the sender's token for --console, in place of WATCHDESK_TOKEN
    #[arg(long, value_name = "FILE")]
    console_token_file: Option<PathBuf>,
    /// The environment variable that holds the sender's token for --console, in place of WATCHDESK_TOKEN
    #[arg(long, value_name = "VAR", conflicts_with = "console_token_file")]
    console_token_env: Option<String>,
    /// The server's address, for streamable HTTP
    #[arg(long)]
    url: Option<String>,
    /// The environment variable that holds a token for --url
    #[arg(long, value_name = "VAR", conflicts_with = "command")]
    token_env: Option<String>,
    /// The header that carries the token [default: Authorization, as a bearer token]
    #[arg(long, value_name = "NAME", conflicts_with = "command", requires = "token_env")]
    token_header: Option<String>,
    /// A PEM file of certificates to trust for --console and --url, beside the system's
    #[arg(long, value_name = "FILE")]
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

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn token_in(name: &str, option: &str) -> Outcome<SecretString> {
    // The name is not repeated: it may be the token itself, given by mistake.
    let unset = || Failure::Failed(format!("the variable that {option} names is not set"));
    variable(name).map(Into::into).ok_or_else(unset)
}

impl Args {
    fn sender_token(&self) -> Outcome<Option<SecretString>> {
        if let Some(file) = &self.console_token_file {
            let failed = |why: String| Failure::Failed(format!("the file that --console-token-file names {why}"));
            let text = std::fs::read_to_string(file).map_err(|error| failed(format!("cannot be read: {error}")))?;
            let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
            let token = words.next().filter(|_| words.next().is_none());
            return token.map(|token| Some(token.into())).ok_or_else(|| failed("must hold a token alone".to_owned()));
        }
        let named = self.console_token_env.as_ref().map(|name| token_in(name, "--console-token-env")).transpose()?;
        Ok(named.or_else(|| variable(TOKEN).map(Into::into)))
    }

    /// `None` for a gate that shares the console's data directory.
    pub fn remote_console(&self, options: &watchdesk_console::Options) -> Outcome<Option<RemoteConsole>> {
        let is_asked_for = self.console_token_file.is_some() || self.console_token_env.is_some();
        match (self.console.clone().or_else(|| variable(URL)), self.sender_token()?) {
            // A gate inherits the variable from an agent that was given this data directory's token.
            (Some(url), Some(token))
                if !is_asked_for && parse_address(&url).is_ok() && is_own_token(options, &token) =>
            {
                Ok(None)
            }
            (Some(url), Some(token)) => {
                let data_dir = options.data_dir.clone();
                let of_system = || variable("SSL_CERT_FILE").filter(|file| std::path::Path::new(file).is_file());
                Ok(Some(RemoteConsole { url, token, ca_file: self.ca_file.clone().or_else(of_system), data_dir }))
            }
            (None, _) if is_asked_for => Err(Failure::Failed("a sender's token needs --console URL".to_owned())),
            _ if self.console.as_ref().is_some_and(|url| url.contains("://") && parse_address(url).is_err()) => {
                let why = format!("--console: that server needs a sender's token, in {TOKEN} or --console-token-file");
                Err(Failure::Failed(why))
            }
            _ => Ok(None),
        }
    }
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

fn warn(text: &str) {
    note(format_args!("watchdesk: {text}"));
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let listener = args.console.clone().unwrap_or_else(|| DEFAULT_ADDRESS.to_string());
    let link = ConsoleLink::local(console.clone(), &listener, args.name.clone());
    serve(args, link.map_err(Failure::Failed)?, Vec::new())
}

pub fn run_remote(args: Args, console: RemoteConsole) -> Outcome {
    let link = ConsoleLink::remote(console, args.name.clone(), warn);
    // With the token, the MCP server could write the record of its own calls.
    let withheld = [TOKEN.to_owned()].into_iter().chain(args.console_token_env.clone()).collect();
    serve(args, link.map_err(Failure::Failed)?, withheld)
}

fn serve(args: Args, console: ConsoleLink, withheld: Vec<String>) -> Outcome {
    let Args { token_header, ca_file, hold, question_timeout, .. } = args;
    let token = args.token_env.map(|name| token_in(&name, "--token-env")).transpose()?;
    let remote = |url| Target::Remote(Remote { url, token, token_header, ca_file });
    let target = args.url.map_or(Target::Command { words: args.command, withheld }, remote);
    let options = Options { target, hold, question_timeout, warn };

    let failed = |error: std::io::Error| Failure::Failed(format!("the gate could not start: {error}"));
    // On one thread, messages keep their order.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let served = runtime.block_on(async {
        gate::serve(console, options, stop_or_hang_up().map_err(failed)?).await.map_err(Failure::Failed)
    });
    runtime.shutdown_background();
    served
}
