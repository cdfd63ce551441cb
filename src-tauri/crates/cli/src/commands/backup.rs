use std::io::Write;
use std::path::PathBuf;

use watchdesk_console::{Caller, Console};

use crate::failure::Outcome;
use crate::prompt::Prompt;
use crate::terminal::format::bytes;
use crate::terminal::{escaped, note};

#[derive(clap::Args)]
pub struct Args {
    /// A file that does not exist yet
    file: PathBuf,
}

pub fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let passphrase = if console.access.is_set_up()? {
        None
    } else {
        note(
            "No admin exists yet, so the backup must hold the keys, and needs a passphrase to lock them. \
             After `watchdesk user add NAME --role admin` it needs none.",
        );
        Some(prompt.new_passphrase("the backup")?)
    };
    let backup = console.maintenance.back_up(&Caller::default(), &args.file, passphrase.as_ref())?;
    super::check::note_damaged(console)?;
    Ok(writeln!(out, "Wrote {} to {}.", bytes(backup.bytes), escaped(&args.file.display().to_string()))?)
}
