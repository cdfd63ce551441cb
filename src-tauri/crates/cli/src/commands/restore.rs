use std::io::Write;
use std::path::PathBuf;

use watchdesk_console::{Console, Options, Restored, system_clock};

use crate::failure::Outcome;
use crate::prompt::Prompt;
use crate::terminal::format::counted;
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Args {
    /// A file that `backup` wrote
    #[arg(required_unless_present = "empty")]
    file: Option<PathBuf>,
    /// Start anew, with an empty database
    #[arg(long, conflicts_with_all = ["file", "by"])]
    empty: bool,
    /// Move the present database aside even if it is sound
    #[arg(long)]
    replace: bool,
    /// An admin in the backup, whose passphrase brings the fingerprint key to a new machine
    #[arg(long, value_name = "ADMIN")]
    by: Option<String>,
}

pub fn run(args: Args, options: Options, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let Restored { console, set_aside } = Console::restore(options, args.file.as_deref(), args.replace)?;
    if let Some(folder) = set_aside {
        note(format_args!("The earlier database is kept in {}.", folder.display()));
    }
    let done = match args.file {
        Some(_) => format!("Restored {}.", counted(console.count("", system_clock())?, "execution")),
        None => "Started anew.".to_owned(),
    };
    let printed = writeln!(out, "{done}").and_then(|()| out.flush());
    let signed_in = args.by.map(|name| prompt.sign_in(&console, &name)).transpose();
    if !console.has_fingerprint_key() {
        note("An admin must sign in once, in the window or with --by, before anything new is stored or others reveal.");
    }
    signed_in?;
    Ok(printed?)
}
