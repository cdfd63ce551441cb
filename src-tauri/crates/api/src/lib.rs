//! What the UI can ask of a console, whichever host carries the call. The commands are in `table.rs`.

mod declare;
mod table;
pub mod typescript;

use serde_json::Value;
use watchdesk_console::{Caller, Cancel, Console, Error, Result, Service, Session};
use watchdesk_model::Role;
use watchdesk_model::audit::Action;

pub use table::COMMANDS;

pub struct Command {
    pub name: &'static str,
    /// The least role, and what the audit log calls an attempt without it. `None` needs no account.
    pub needs: Option<(Role, Action)>,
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
        if let Some(needs) = command.needs {
            let subject = [&args["value_id"], &args["id"], &args["seen"]["id"]].into_iter().find_map(Value::as_str);
            self.console.rights.admit(&caller, needs, name, subject.unwrap_or_default())?;
        }
        table::dispatch(name, args, &self.console, &self.session, caller, emit)
    }
}

fn no_such_command() -> Error {
    Error::NotFound("there is no such command".to_owned())
}
