mod export;
mod import;
mod list;
mod show;

use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use secrecy::ExposeSecret;
use watchdesk_console::Console;
use watchdesk_model::Word;

use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Read OTLP or own-format files
    Import(import::Args),
    /// List executions, newest first
    List(list::Args),
    /// Show one execution with its steps
    Show(show::Args),
    /// Write executions, masked, to stdout
    Export(export::Args),
    /// Print the listener's bearer token
    Token,
}

impl Command {
    pub fn run(self, console: &Console, out: &mut impl Write) -> Outcome {
        match self {
            Self::Import(args) => import::run(args, console, out),
            Self::List(args) => list::run(args, console, out),
            Self::Show(args) => show::run(args, console, out),
            Self::Export(args) => export::run(args, console, out),
            Self::Token => Ok(writeln!(out, "{}", console.listener_token()?.expose_secret())?),
        }
    }
}

/// An option whose values are one of the model's vocabularies.
fn word<W: Word + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::ALL.iter().map(|word| word.as_str())).try_map(|text| W::parse(&text).ok_or("unknown"))
}
