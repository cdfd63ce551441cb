use std::io::Write;

use secrecy::ExposeSecret;
use watchdesk_console::{Console, system_zone};

use crate::failure::{Failure, Outcome, asking_for_admin};
use crate::prompt::{Admin, Prompt};
use crate::terminal::Column::Fixed;
use crate::terminal::{self, Cell, escaped, format, note};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token for one sender, and print it this once
    Add {
        name: String,
        /// The source that all it sends is filed under. Several tokens may share one [default: NAME]
        #[arg(long, value_name = "NAME")]
        source: Option<String>,
        #[command(flatten)]
        admin: Admin,
        /// Print an object with the name, the source and the token
        #[arg(long)]
        json: bool,
    },
    /// List the tokens, with their sources and when each was last used
    List {
        /// Print an array of tokens
        #[arg(long)]
        json: bool,
    },
    /// Refuse a token from now on. The one called default is replaced by a new one
    Revoke {
        name: String,
        #[command(flatten)]
        admin: Admin,
        /// Print the token's entry as an object
        #[arg(long)]
        json: bool,
    },
}

pub fn run(command: Option<Command>, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    match command {
        None => Ok(writeln!(out, "{}", console.keys.listener_token()?.expose_secret())?),
        Some(Command::List { json }) => list(json, console, out),
        Some(Command::Add { name, source, admin, json }) => {
            let by = admin.sign_in(console, prompt)?;
            let new = console.tokens.add(&by, &name, source.as_deref()).map_err(asking_for_admin(&by))?;
            note(format_args!("What this token sends is filed under the source {}. It is shown once:", new.source));
            let shown = if json { terminal::json(&new)? } else { new.token };
            // Here a closed pipe is an error: nobody has the token then.
            writeln!(out, "{shown}").and_then(|()| out.flush()).map_err(|error| {
                Failure::Failed(format!("the token could not be shown; revoke it, and add it again: {error}"))
            })
        }
        Some(Command::Revoke { name, admin, json }) => {
            let by = admin.sign_in(console, prompt)?;
            let revoked = console.tokens.revoke(&by, &name).map_err(asking_for_admin(&by))?;
            let next = if revoked.source.is_none() { " `watchdesk token` prints the new one." } else { "" };
            let done = format!("Revoked the token {}.{next}", escaped(&revoked.name));
            Ok(writeln!(out, "{}", if json { terminal::json(&revoked)? } else { done })?)
        }
    }
}

fn list(json: bool, console: &Console, out: &mut impl Write) -> Outcome {
    let (tokens, zone) = (console.tokens.list()?, system_zone());
    if json {
        return Ok(writeln!(out, "{}", terminal::json(&tokens)?)?);
    }
    let time = |at: Option<_>, or: &str| at.map_or_else(|| or.to_owned(), |at| format::time(at, zone));
    let rows = tokens.into_iter().map(|one| {
        let source = one.source.unwrap_or_else(|| "(any)".to_owned());
        [one.name, source, time(one.created_at, "-"), time(one.last_used_at, "-")].map(Cell::from)
    });
    let (added, used) = (format!("ADDED ({zone})"), format!("LAST USED ({zone})"));
    Ok(terminal::table([Fixed("NAME"), Fixed("SOURCE"), Fixed(&added), Fixed(&used)], rows, &[], out)?)
}
