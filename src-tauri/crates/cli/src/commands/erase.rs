use std::io::{self, Write};

use watchdesk_console::Console;
use watchdesk_console::view::{EraseTarget, Removal};

use super::holders;
use crate::failure::{Failure, Outcome};
use crate::prompt::Prompt;
use crate::terminal::format::counted;
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Args {
    /// Watchdesk's ids or, if unambiguous, the source's
    #[arg(value_name = "ID", required_unless_present = "fingerprint")]
    ids: Vec<String>,
    /// Erase all that a `find` lists, by the fingerprint that it prints
    #[arg(long, value_name = "HEX", conflicts_with = "ids")]
    fingerprint: Option<String>,
    #[arg(long, value_name = "ADMIN")]
    by: String,
    /// Why; it goes into the audit log
    #[arg(long, value_name = "TEXT", required_unless_present = "dry_run")]
    reason: Option<String>,
    /// List what would be erased, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let mut target = match args.fingerprint {
        // The six digits that a mask shows could be another value's too.
        Some(digits) if digits.len() != 32 || !digits.bytes().all(|b| b.is_ascii_hexdigit()) => {
            return Err(Failure::Usage("--fingerprint takes all 32 hex digits, as `find` prints them".into()));
        }
        Some(fingerprint) => EraseTarget::Found { fingerprint, executions: 0 },
        None => EraseTarget::Executions {
            ids: args.ids.iter().map(|id| console.browse.resolve(id)).collect::<Result<_, _>>()?,
        },
    };
    let by = prompt.sign_in(console, &args.by)?;
    let found = console.maintenance.preview_erase(&by, &target)?;
    let (runs, records) = (found.runs_to_erase().count() as u64, found.records_to_erase().count());
    if args.dry_run {
        holders::write(&found, by.clock.zone, out)?;
        return Ok(writeln!(out, "This would erase {}. Nothing was changed.", counted(runs, "execution"))?);
    }
    holders::write(&found, by.clock.zone, &mut io::stderr())?;
    if runs == 0 && records == 0 {
        return Err(Failure::Failed("no execution holds a value with this fingerprint".into()));
    }
    if let EraseTarget::Found { executions, .. } = &mut target {
        *executions = runs;
    }
    let removal = console.maintenance.erase(&by, &target, &args.reason.unwrap_or_default())?;
    let printed = writeln!(out, "Erased {}.", counted(removal.executions, "execution")).and_then(|()| out.flush());
    let left = (found.runs.len() + found.records.len() - records) as u64 - runs;
    if left > 0 {
        note(format_args!("{left} of those listed above stayed."));
    }
    note("Sources, backups and earlier exports keep their copies; erase those there.");
    check_cleared(removal)?;
    Ok(printed?)
}

pub fn check_cleared(removal: Removal) -> Outcome {
    removal.unfinished.map_or(Ok(()), |cause| {
        let next = "the window or `serve` clears them when it next runs";
        Err(Failure::Failed(format!("the files may still hold the old text ({cause}); {next}")))
    })
}
