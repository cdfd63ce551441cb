use std::io::Write;

use watchdesk_console::Console;
use watchdesk_console::view::Found;

use super::holders;
use crate::failure::Outcome;
use crate::prompt::{self, Prompt};
use crate::terminal::format::counted;
use crate::terminal::{self};

#[derive(clap::Args)]
pub struct Args {
    /// An investigator or an admin. The value is asked for after their passphrase, or read from stdin
    #[arg(long, value_name = "NAME")]
    user: String,
    /// Why; it goes into the audit log
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Print an object with `fingerprint`, `executions`, `similar`, `records` and `damaged`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let who = prompt.sign_in(console, &args.user)?;
    let value = prompt::value("value to find")?;
    let Found { fingerprint, executions, holders, .. } =
        console.reveals.find_by_value(&who, &value, &args.reason.unwrap_or_default())?;
    if args.json {
        return Ok(writeln!(out, "{}", terminal::json(&holders::json(&fingerprint, &holders))?)?);
    }
    holders::write(&holders, who.clock.zone, out)?;
    Ok(writeln!(out, "Found {} with fingerprint {fingerprint}", counted(executions, "execution"))?)
}
