//! What the UI can ask of a console, whichever host carries the call. The commands are in `table.rs`.

mod cost;
mod declare;
mod importing;
mod table;

use serde_json::Value;
use watchdesk_console::{Caller, Cancel, Console, Error, Result, Service, Session};
use watchdesk_model::audit::Action;
use watchdesk_model::{ExecutionId, Role};

pub use cost::{COSTS, Cost};
pub use declare::Describe;
pub use importing::import_reporting;
pub use table::{COMMANDS, describe};

/// Their use cases record a refusal themselves, with the person's reason, which only they know how to mask.
const WITH_A_REASON: [&str; 3] = ["reveal", "find_by_value", "erase"];
/// They put someone else in a session. A server gives each sign-in a new one, and limits the attempts.
const AT_THE_MACHINE: [&str; 3] = ["sign_in", "set_up", "recover"];

pub struct Command {
    pub name: &'static str,
    /// The least role, and what the audit log calls an attempt without it. `None` needs no account.
    pub needs: Option<(Role, Action)>,
    /// The same over a network, where `None` needs any account.
    pub needs_on_a_server: Option<(Role, Action)>,
}

impl Command {
    pub fn named(name: &str) -> Result<&'static Self> {
        COMMANDS.iter().find(|command| command.name == name).ok_or_else(no_such_command)
    }

    pub fn cost(&self) -> Cost {
        COSTS.iter().find(|(_, names)| names.contains(&self.name)).map_or(Cost::Small, |(cost, _)| *cost)
    }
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

    /// Over a network, there is none without an account.
    pub fn caller(&self) -> Result<Caller> {
        let caller = self.console.access.caller(&self.session)?;
        if caller.is_remote() && caller.name().is_none() {
            return Err(Error::Refused("sign in first".to_owned()));
        }
        Ok(caller)
    }

    pub fn lock(&self) -> Result<()> {
        self.console.access.lock(&self.session)
    }

    /// Runs a command if the caller's role allows it, and gives its answer as JSON. `emit` sends this client an event
    /// with a long command's progress. It blocks, so call it through [`Service::blocking`].
    pub fn call(&self, name: &str, mut args: Value, cancel: Cancel, emit: &dyn Fn(&str, u64)) -> Result<String> {
        let command = Command::named(name)?;
        let mut caller = self.caller()?;
        if caller.is_remote() && AT_THE_MACHINE.contains(&name) {
            return Err(Error::Refused("this is done on the server's machine, with `watchdesk user`".to_owned()));
        }
        if caller.is_remote() && command.cost() == Cost::Page {
            cost::bound_page(&mut args)?;
        }
        caller.cancel = cancel;
        let (rights, named) = (&self.console.rights, args["id"].as_str().or(args["seen"]["id"].as_str()));
        let about = named.and_then(ExecutionId::parse);
        let run = || table::dispatch(name, args, &self.console, &self.session, caller.clone(), emit);
        let needs = if caller.is_remote() { command.needs_on_a_server } else { command.needs };
        match needs {
            Some(needs @ (role, _)) if !rights.admits(&caller, role)? => {
                match WITH_A_REASON.contains(&name).then(run) {
                    Some(refused @ Err(Error::Refused(_))) => refused,
                    _ => Err(rights.refuse(&caller, needs, name, about)?),
                }
            }
            _ => run(),
        }
    }
}

fn no_such_command() -> Error {
    Error::NotFound("there is no such command".to_owned())
}
