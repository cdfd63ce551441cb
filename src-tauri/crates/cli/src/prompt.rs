//! Reads passphrases and other secrets. None is ever an argument, where `ps` and the shell's history would show it.

use std::io::{self, IsTerminal, stdin};

use secrecy::{ExposeSecret, SecretString};
use watchdesk_console::{Caller, Console};

use crate::failure::{Failure, Outcome};
use crate::terminal::escaped;

#[derive(Clone, Copy, clap::Args)]
pub struct Prompt {
    /// Read passphrases from stdin, one a line: the acting person's first, then the new one
    #[arg(long, global = true, display_order = 100)]
    passphrase_stdin: bool,
}

impl Prompt {
    /// `what` reads as in "the passphrase of ada".
    pub fn secret(self, what: &str) -> Outcome<SecretString> {
        if !self.passphrase_stdin {
            return ask(what);
        }
        let line = stdin().lines().next().ok_or_else(|| Failure::Failed(format!("stdin ended before the {what}")))?;
        line.map(SecretString::from).map_err(unreadable(what))
    }

    pub fn new_passphrase(self, name: &str) -> Outcome<SecretString> {
        let first = self.secret(&format!("new passphrase of {name}"))?;
        if self.passphrase_stdin || ask("same passphrase again")?.expose_secret() == first.expose_secret() {
            return Ok(first);
        }
        Err(Failure::Failed("the two passphrases differ; nothing was changed".into()))
    }

    pub fn sign_in(self, console: &Console, name: &str) -> Outcome<Caller> {
        Ok(console.access.authenticate(name, &self.passphrase(name)?)?)
    }

    pub fn passphrase(self, name: &str) -> Outcome<SecretString> {
        self.secret(&format!("passphrase of {name}"))
    }
}

/// For a command that is the OS user's until the first account exists, and then an admin's.
#[derive(clap::Args)]
pub struct Admin {
    /// The admin who does this; needed once an account exists
    #[arg(long, value_name = "ADMIN")]
    by: Option<String>,
}

impl Admin {
    pub fn sign_in(self, console: &Console, prompt: Prompt) -> Outcome<Caller> {
        self.by.map_or_else(|| Ok(Caller::default()), |name| prompt.sign_in(console, &name))
    }
}

/// Typed unseen at a terminal; otherwise the rest of stdin, which may have several lines.
pub fn value(what: &str) -> Outcome<SecretString> {
    if stdin().is_terminal() { ask(what) } else { rest_of_stdin(what).map(SecretString::from) }
}

pub fn rest_of_stdin(what: &str) -> Outcome<String> {
    io::read_to_string(stdin()).map_err(unreadable(what))
}

fn ask(what: &str) -> Outcome<SecretString> {
    rpassword::prompt_password(escaped(&format!("Enter the {what}: "))).map(SecretString::from).map_err(|error| {
        Failure::Failed(format!(
            "the {what} could not be asked for; without a terminal, use --passphrase-stdin: {error}"
        ))
    })
}

fn unreadable(what: &str) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::Failed(format!("the {what} could not be read: {error}"))
}
