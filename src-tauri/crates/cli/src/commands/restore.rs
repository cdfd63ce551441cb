use std::io::Write;
use std::path::PathBuf;

use watchdesk_console::{Caller, Console, Options, Restored};

use crate::failure::{Failure, Outcome, without_admin};
use crate::prompt::Prompt;
use crate::terminal::format::counted;
use crate::terminal::note;

#[derive(clap::Args)]
pub struct Args {
    /// A file that `backup` wrote
    #[arg(required_unless_present = "empty")]
    file: Option<PathBuf>,
    /// Start anew, with an empty database
    #[arg(long, conflicts_with = "file")]
    empty: bool,
    /// Move the present database aside even if it is sound
    #[arg(long)]
    replace: bool,
    /// An admin of the present database, if it has accounts. On a new machine, one in the backup
    #[arg(long, value_name = "ADMIN")]
    by: Option<String>,
}

pub fn run(args: Args, options: Options, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let passphrase = args.by.as_deref().map(|name| prompt.passphrase(name)).transpose()?;
    let by = args.by.as_deref().zip(passphrase.as_ref());
    let ask = || {
        prompt.passphrase("the backup").map_err(|failure| match failure {
            Failure::Failed(why) | Failure::Usage(why) => why,
            Failure::PipeClosed => "the backup's passphrase could not be asked for".to_owned(),
        })
    };
    let Restored { console, set_aside, admin, kept_accounts } =
        Console::restore_asking(options, args.file.as_deref(), args.replace, by, ask).map_err(if by.is_none() {
            without_admin
        } else {
            Failure::from
        })?;
    if let Some(folder) = set_aside {
        note(format_args!("The earlier database is kept in {}.", folder.display()));
    }
    if kept_accounts {
        note("The keys were replaced since this backup, so the accounts and the recovery code stay as they were.");
    } else if console.access.is_set_up()? {
        note("The accounts and the recovery code are the backup's. Remove anyone who has left since it was made.");
    }
    super::check::note_damaged(&console)?;
    let done = match &args.file {
        Some(_) => format!("Restored {}.", counted(console.browse.count(&Caller::default(), "")?, "execution")),
        None => "Started anew.".to_owned(),
    };
    let printed = writeln!(out, "{done}").and_then(|()| out.flush());
    // The admin who let the earlier database go need not be in the backup.
    let by = by.filter(|_| args.file.is_some() && (admin.is_none() || !console.keys.has_fingerprint_key()));
    let signed_in = by.map(|(name, passphrase)| console.access.authenticate(name, passphrase)).transpose();
    if !console.keys.has_fingerprint_key() {
        note("An admin must sign in once, in the window or with --by, before anything new is stored or others reveal.");
    }
    signed_in?;
    Ok(printed?)
}
