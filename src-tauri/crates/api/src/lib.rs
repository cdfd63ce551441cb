//! What the UI can ask of a console, whichever host carries the call. The commands are in `table.rs`.

mod declare;
mod table;
pub mod typescript;

use serde_json::Value;
use watchdesk_console::{Caller, Cancel, Console, Error, Result, Service, Session};
use watchdesk_model::Role;

pub use table::COMMANDS;

pub struct Command {
    pub name: &'static str,
    /// `None` needs no account.
    pub least_role: Option<Role>,
}

/// One window's or browser's use of a console.
#[derive(Clone)]
pub struct Client {
    pub console: Console,
    pub session: Session,
}

impl Service for Client {}

impl Client {
    pub fn new(console: Console) -> Self {
        Self { console, session: Session::default() }
    }

    pub fn caller(&self) -> Result<Caller> {
        self.console.access.caller(&self.session)
    }

    pub fn lock(&self) -> Result<()> {
        self.console.access.lock(&self.session)
    }

    /// Runs a command if the caller's role allows it, and gives its answer as JSON. `emit` sends this client an event
    /// with a long command's progress. It blocks, so call it through [`Service::blocking`].
    pub fn call(&self, name: &str, args: Value, cancel: Cancel, emit: &dyn Fn(&str, u64)) -> Result<String> {
        let command = COMMANDS.iter().find(|command| command.name == name).ok_or_else(no_such_command)?;
        let mut caller = self.caller()?;
        caller.cancel = cancel;
        if let Some(role) = command.least_role {
            self.console.rights.admit(&caller, role, name, args["value_id"].as_str())?;
        }
        table::dispatch(name, args, &self.console, &self.session, caller, emit)
    }
}

fn no_such_command() -> Error {
    Error::NotFound("there is no such command".to_owned())
}
