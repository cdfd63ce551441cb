use std::io::Write;
use std::path::PathBuf;

use watchdesk_console::{Caller, Console};

use crate::failure::Outcome;
use crate::terminal::format::bytes;
use crate::terminal::{escaped, note};

#[derive(clap::Args)]
pub struct Args {
    /// A file that does not exist yet
    file: PathBuf,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let backup = console.maintenance.back_up(&Caller::default(), &args.file)?;
    if backup.holds_open_keys {
        note(
            "Warning: no admin exists yet, so this backup holds the open keys. Whoever has it can read every masked \
             value, later ones included. Set up an admin, back up again, and delete this file.",
        );
    }
    Ok(writeln!(out, "Wrote {} to {}.", bytes(backup.bytes), escaped(&args.file.display().to_string()))?)
}

pub fn check(console: &Console, out: &mut impl Write) -> Outcome {
    console.maintenance.check_database()?;
    Ok(writeln!(out, "The database is sound.")?)
}
