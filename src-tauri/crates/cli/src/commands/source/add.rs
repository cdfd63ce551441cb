use std::io::{IsTerminal, stdin};

use watchdesk_console::view::{SecretPlace, SourceDraft};
use watchdesk_console::{Console, Session};
use watchdesk_model::source::SourceConfig;

use crate::failure::{Failure, Outcome, asking_for_admin};
use crate::prompt::{Admin, Prompt};
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Args {
    /// The platform, such as langgraph
    kind: String,
    /// What to call it in lists and queries
    name: String,
    /// The address of its API
    #[arg(long)]
    url: String,
    /// The environment variable that holds its token
    #[arg(long, value_name = "VAR")]
    token_env: Option<String>,
    /// Read its token from stdin, after any passphrase, and keep it in the keychain
    #[arg(long, conflicts_with = "token_env")]
    token_stdin: bool,
    /// A setting of this kind of source, such as ca_file=company.pem
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    admin: Admin,
}

/// Returns what to tell the user.
pub fn run(
    Args { kind, name, url, token_env, token_stdin, set, admin }: Args,
    console: &Console,
    prompt: Prompt,
) -> Outcome<String> {
    let kinds: Vec<_> = console.sources.source_kinds().iter().map(|known| known.kind).collect();
    if !kinds.iter().any(|known| known.eq_ignore_ascii_case(&kind)) {
        return Err(Failure::Usage(format!("there is no kind `{kind}`; the kinds are: {}", kinds.join(", "))));
    }
    // Split here because clap would repeat a malformed one, and that may be a token.
    let pairs = set.iter().map(|pair| pair.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())));
    let settings = pairs.collect::<Option<_>>().ok_or_else(|| Failure::Usage("--set takes KEY=VALUE".into()))?;
    let by = admin.sign_in(console, prompt)?;
    let token = token_stdin.then(read_token).transpose()?;
    let done = format!("Added {name}. `watchdesk sync` loads its runs, as do `serve` and the window.");
    let config = SourceConfig { name, kind, url, token_env, settings };
    console.sources.save_source(&by, SourceDraft { config, token, existing: false }).map_err(asking_for_admin(&by))?;
    if token_stdin && console.app.app_state(&Session::default())?.secrets == SecretPlace::File {
        note("No keychain is in use, so the token is kept in a file that only you can read.");
    }
    Ok(done)
}

fn read_token() -> Outcome<String> {
    let line = if stdin().is_terminal() {
        rpassword::prompt_password("Token: ")
    } else {
        stdin().lines().next().unwrap_or(Ok(String::new()))
    };
    let line = line.map_err(|error| Failure::Failed(format!("the token could not be read: {error}")))?;
    if line.trim().is_empty() { Err(Failure::Failed("stdin held no token".into())) } else { Ok(line) }
}
