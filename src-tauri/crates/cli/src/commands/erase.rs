use std::io::Write;

use watchdesk_console::Console;
use watchdesk_console::view::{EraseTarget, Found, Removal};

use crate::failure::{Failure, Outcome};
use crate::prompt::Prompt;
use crate::terminal::format::counted;
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Args {
    /// Watchdesk's ids or, if unambiguous, the source's
    #[arg(value_name = "ID", required_unless_present = "fingerprint")]
    ids: Vec<String>,
    /// Erase every execution that holds a value. `find` prints its fingerprint
    #[arg(long, value_name = "HEX", conflicts_with = "ids")]
    fingerprint: Option<String>,
    #[arg(long, value_name = "ADMIN")]
    by: String,
    /// Why; it goes into the audit log
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

pub fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let target = match args.fingerprint {
        Some(fingerprint) => holders(fingerprint, console)?,
        None => EraseTarget::Executions {
            ids: args.ids.iter().map(|id| console.browse.resolve(id)).collect::<Result<_, _>>()?,
        },
    };
    let removal = console.maintenance.erase(&prompt.sign_in(console, &args.by)?, &target, &args.reason)?;
    let printed = writeln!(out, "Erased {}.", counted(removal.executions, "execution")).and_then(|()| out.flush());
    note("Sources, backups and earlier exports keep their copies; erase those there.");
    check_cleared(removal)?;
    Ok(printed?)
}

fn holders(fingerprint: String, console: &Console) -> Outcome<EraseTarget> {
    // The six digits that a mask shows could be another value's too.
    match console.reveals.holders(&fingerprint)? {
        None => Err(Failure::Usage("--fingerprint takes all 32 hex digits, as `find` prints them".into())),
        Some(Found { executions: 0, requests: 0, .. }) => {
            Err(Failure::Failed("no execution holds a value with this fingerprint".into()))
        }
        Some(Found { executions, .. }) => Ok(EraseTarget::Found { fingerprint, executions }),
    }
}

pub fn check_cleared(removal: Removal) -> Outcome {
    removal.unfinished.map_or(Ok(()), |cause| {
        let next = "the window or `serve` clears them when it next runs";
        Err(Failure::Failed(format!("the files may still hold the old text ({cause}); {next}")))
    })
}
