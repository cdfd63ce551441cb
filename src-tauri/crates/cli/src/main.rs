//! `watchdesk`: the command line. It reads arguments and prints; the console does the work.

mod commands;
mod failure;
mod prompt;
mod query;
mod terminal;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use watchdesk_console::{Options, durable};

use crate::commands::{Command, Invocation};
use crate::failure::Outcome;
use crate::prompt::Prompt;

// Ingest and large trees make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Collects, masks and searches the executions of your AI agents.
#[derive(Parser)]
#[command(name = "watchdesk", version)]
struct Cli {
    /// Where the data is kept [default: WATCHDESK_DATA_DIR, then the platform's data folder]
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    data_dir: Option<PathBuf>,
    /// Work on a month of fictional runs, kept apart from your own data
    #[arg(long, global = true, display_order = 100)]
    demo: bool,
    #[command(flatten)]
    prompt: Prompt,
    #[command(subcommand)]
    command: Invocation,
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(query::shield_negations(std::env::args_os()));
    run(cli).map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

fn run(Cli { data_dir, demo, prompt, command }: Cli) -> Outcome {
    let mut out = BufWriter::new(std::io::stdout());
    // They write to stdout themselves, and may keep it locked while a client does not read.
    let speaks_mcp = matches!(command, Invocation::Open(Command::Gate(_) | Command::Mcp));
    command.run(Options { data_dir, demo, keychain: true }, prompt, &mut out)?;
    if speaks_mcp {
        return Ok(());
    }
    out.flush()?;
    Ok(durable::sync_stdout()?)
}
