use std::io::Write;

use watchdesk_console::Console;
use watchdesk_console::view::Found;
use watchdesk_model::page::PageRequest;

use super::list;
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
    /// Print an object with `fingerprint` and the summaries as `executions`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let who = prompt.sign_in(console, &args.user)?;
    let value = prompt::value("value to find")?;
    let Found { fingerprint, requests, .. } =
        console.reveals.find_by_value(&who, &value, &args.reason.unwrap_or_default())?;
    if requests > 0 {
        let held = counted(requests, "request");
        terminal::note(format!("It is also in {held} without an execution, which `erase --fingerprint` removes too."));
    }
    let request = PageRequest { query: format!("fingerprint:{fingerprint}"), ..Default::default() };
    let (rows, _) = list::rows(console, request, usize::MAX, &who)?;
    if args.json {
        let found = serde_json::json!({ "fingerprint": fingerprint, "executions": rows });
        return Ok(writeln!(out, "{}", terminal::json(&found)?)?);
    }
    if !rows.is_empty() {
        list::table(&rows, who.clock.zone, out)?;
        writeln!(out)?;
    }
    Ok(writeln!(out, "Found {} with fingerprint {fingerprint}", counted(rows.len() as u64, "execution"))?)
}
