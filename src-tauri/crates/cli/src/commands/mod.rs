mod audit;
mod backup;
mod check;
mod config;
mod connect;
mod dry_run;
mod erase;
mod export;
mod find;
mod gate;
mod holders;
mod import;
mod inbox;
mod inventory;
mod list;
mod manual;
mod mcp;
mod note;
mod prices;
mod problems;
mod prune;
mod restore;
mod reveal;
mod run;
mod serve;
mod show;
mod source;
mod stats;
mod sync;
mod team;
mod tls;
mod token;
mod track;
mod user;
mod webhook;

use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use watchdesk_console::{Console, Options, logging};
use watchdesk_model::Word;

use crate::failure::{Failure, Outcome};
use crate::prompt::Prompt;
use crate::terminal::note;

#[derive(clap::Subcommand)]
pub enum Invocation {
    #[command(flatten)]
    Open(Command),
    /// Put a backup, or an empty database, in the place of a damaged one
    Restore(restore::Args),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    ManPages { folder: std::path::PathBuf },
}

impl Invocation {
    pub fn run(self, options: Options, prompt: Prompt, out: &mut impl Write) -> Outcome {
        let command = match self {
            Self::Restore(args) => return restore::run(args, options, prompt, out),
            Self::Completions { shell } => return manual::completions(shell, out),
            Self::ManPages { folder } => return manual::man_pages(&folder),
            Self::Open(Command::Gate(args)) => match args.remote_console(&options)? {
                Some(console) => return gate::run_remote(args, console),
                None => Command::Gate(args),
            },
            Self::Open(command) => command,
        };
        let console = Console::open(options)?;
        logging::start(console.data_dir());
        if console.is_demo() {
            note("Demo: these runs are fictional.");
            watchdesk_demo::prepare(&console)?;
        }
        // `serve` does this as it runs, and a gate's client must not be kept waiting.
        if !matches!(command, Command::Serve(_) | Command::Gate(_))
            && let Err(error) = console.relay.close_abandoned_connections()
        {
            note(format_args!("The last calls of a gate that has ended may be missing for now: {error}"));
        }
        command.run(&console, prompt, out)
    }
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sync and listen without a window, and with --app serve a team
    Serve(serve::Args),
    /// Print the lines that connect a framework, or without one say what the latest traces lack
    Connect(connect::Args),
    /// Read OTLP or own-format files
    Import(import::Args),
    /// Manage the platforms that executions are synced from
    #[command(subcommand)]
    Source(source::Command),
    /// Sync with the sources once
    Sync(sync::Args),
    /// Load runs by their ids at a source, and keep following them
    Track(track::Args),
    /// List executions, newest first
    List(list::Args),
    /// Show one execution with its steps
    Show(show::Args),
    /// Add, edit or remove a note or a label on an execution
    #[command(subcommand)]
    Note(note::Command),
    /// Break executions down by a field: runs, failures, durations, tokens, cost and scores
    Stats(stats::Args),
    /// List failures, tool errors and loops by cause, with what their runs have in common
    Problems(problems::Args),
    /// Resolve, ignore or reopen a problem
    #[command(subcommand)]
    Problem(problems::Command),
    /// Print a problem or an execution as masked Markdown, to paste
    Report(problems::ReportArgs),
    /// List the questions and approvals that wait for a person
    Inbox(inbox::Args),
    /// Start a real run at a source, and show its output as it comes
    Run(run::Args),
    /// Write executions, masked, to stdout
    Export(export::Args),
    /// Manage accounts and the recovery code
    #[command(subcommand)]
    User(user::Command),
    /// Print one masked value, on the record
    Reveal(reveal::Args),
    /// List the executions that hold a protected value, without revealing it
    Find(find::Args),
    /// Count the personal data that each agent handles, by field and kind. No value is shown
    Inventory(inventory::Args),
    /// Remove executions for good
    Erase(erase::Args),
    /// List, export or verify the audit log
    Audit(audit::Args),
    /// Show, change or try the masking rules, the gate's policy and other settings
    #[command(subcommand)]
    Config(config::Command),
    /// Show the price table, or use a newer one from a file
    #[command(subcommand)]
    Prices(prices::Command),
    /// Manage the webhooks that alerts are sent to
    #[command(subcommand)]
    Webhook(webhook::Command),
    /// Let an assistant read executions, as an MCP server on stdio
    Mcp,
    /// Stand between an MCP agent and its server: record each call, and hold those that need consent
    Gate(gate::Args),
    /// Print the default bearer token, or manage a token for each sender
    Token {
        #[command(subcommand)]
        command: Option<token::Command>,
    },
    /// Remove old executions, and free their space
    Prune(prune::Args),
    /// Write a consistent copy of the database to a new file
    Backup(backup::Args),
    /// Read the whole database, and name what is damaged
    Check(check::Args),
}

impl Command {
    pub fn run(self, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
        match self {
            Self::Serve(args) => block_on(serve::run(args, console, out)),
            Self::Connect(args) => connect::run(args, console, out),
            Self::Import(args) => import::run(args, console, out),
            Self::Source(command) => source::run(command, console, prompt, out),
            Self::Sync(args) => block_on(sync::run(args, console, out)),
            Self::Track(args) => block_on(track::run(args, console, out)),
            Self::List(args) => list::run(args, console, out),
            Self::Show(args) => show::run(args, console, out),
            Self::Note(command) => note::run(command, console, prompt, out),
            Self::Stats(args) => stats::run(args, console, out),
            Self::Problems(args) => problems::list(args, console, out),
            Self::Problem(command) => problems::decide(command, console, prompt),
            Self::Report(args) => problems::report(args, console, out),
            Self::Inbox(args) => inbox::run(args, console, out),
            Self::Run(args) => block_on(run::run(args, console, prompt, out)),
            Self::Export(args) => export::run(args, console, out),
            Self::User(command) => user::run(command, console, prompt, out),
            Self::Reveal(args) => reveal::run(args, console, prompt, out),
            Self::Find(args) => find::run(args, console, prompt, out),
            Self::Inventory(args) => inventory::run(args, console, out),
            Self::Erase(args) => erase::run(args, console, prompt, out),
            Self::Audit(args) => audit::run(args, console, out),
            Self::Config(command) => config::run(command, console, prompt, out),
            Self::Prices(command) => prices::run(command, console, prompt, out),
            Self::Webhook(command) => webhook::run(command, console, prompt, out),
            Self::Prune(args) => prune::run(args, console, prompt, out),
            Self::Backup(args) => backup::run(args, console, prompt, out),
            Self::Check(args) => check::run(args, console, out),
            Self::Mcp => mcp::run(console),
            Self::Gate(args) => gate::run(args, console),
            Self::Token { command } => token::run(command, console, prompt, out),
        }
    }
}

/// Only the commands that use the network pay for starting a runtime.
fn block_on<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let runtime = tokio::runtime::Runtime::new();
    runtime.map_err(|error| Failure::Failed(format!("threads could not be started: {error}")))?.block_on(work)
}

/// An option whose values are one of the model's vocabularies.
fn word<W: Word + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::ALL.iter().map(|word| word.as_str())).try_map(|text| W::parse(&text).ok_or("unknown"))
}
