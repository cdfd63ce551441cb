//! How a command ends badly, and the exit status for each way.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use watchdesk_console::{Caller, Error};

use crate::terminal;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    Failed(String),
    Usage(String),
    /// The reader of stdout has had enough, as `head` does.
    PipeClosed,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Failed(message) => (message, 1),
            Self::Usage(message) => (message, 2),
            Self::PipeClosed => return ExitCode::SUCCESS,
        };
        terminal::note(format_args!("watchdesk: {message}"));
        ExitCode::from(status)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Query(query) => Self::Usage(query.message),
            Error::Output(cause) if cause.kind() == ErrorKind::BrokenPipe => Self::PipeClosed,
            other => Self::Failed(other.to_string()),
        }
    }
}

/// Where a command was run without `--by`, "sign in" would be no help.
pub fn asking_for_admin(by: &Caller) -> fn(Error) -> Failure {
    if by.name().is_none() { without_admin } else { Failure::from }
}

pub fn without_admin(error: Error) -> Failure {
    match error {
        Error::Refused(_) => Failure::Failed("this needs the role admin; name one with --by ADMIN".into()),
        other => other.into(),
    }
}

/// For writes to stdout. Any other I/O error needs words of its own.
impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Error::Output(cause).into()
    }
}
