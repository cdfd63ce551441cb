use std::io::Write;

use secrecy::ExposeSecret;
use watchdesk_console::Console;

use crate::failure::Outcome;
use crate::prompt::Prompt;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// An `id` from `protected` in `show ID --json`
    value_id: String,
    /// Who reveals it
    #[arg(long, value_name = "NAME")]
    user: String,
    /// Why; it goes into the audit log
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

pub fn run(args: Args, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let value = console.reveals.reveal(&prompt.sign_in(console, &args.user)?, &args.value_id, &args.reason)?;
    Ok(terminal::write_exact(value.expose_secret(), out)?)
}
