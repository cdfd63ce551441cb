mod add;
mod list;

use std::io::Write;

use watchdesk_console::view::{SourceDraft, TestResult};
use watchdesk_console::{Caller, Console};

use crate::failure::{Failure, Outcome, asking_for_admin};
use crate::prompt::{Admin, Prompt};
use crate::terminal::escaped;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Connect a source
    Add(add::Args),
    /// List the sources with their health
    List(list::Args),
    /// Check that a source can be read
    Test { name: String },
    /// Stop syncing a source
    Pause { name: String },
    /// Sync a paused source again
    Resume { name: String },
    /// Forget a source and its token
    Remove {
        name: String,
        /// Delete its executions too
        #[arg(long)]
        delete_data: bool,
        #[command(flatten)]
        admin: Admin,
    },
}

pub fn run(command: Command, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let done = match command {
        Command::List(args) => return list::run(args, console, out),
        Command::Add(args) => add::run(args, console, prompt)?,
        Command::Test { name } => super::block_on(test(&name, console))?,
        Command::Pause { name } => {
            console.sources.pause_source(&Caller::default(), &name, true).map(|()| format!("Paused {name}."))?
        }
        Command::Resume { name } => {
            console.sources.pause_source(&Caller::default(), &name, false).map(|()| format!("Resumed {name}."))?
        }
        Command::Remove { name, delete_data, admin } => {
            let by = admin.sign_in(console, prompt)?;
            console.sources.remove_source(&by, &name, delete_data).map_err(asking_for_admin(&by))?;
            let data =
                if delete_data { " and its executions" } else { ". Its executions stay; --delete-data deletes them" };
            format!("Removed {name}{data}.")
        }
    };
    Ok(writeln!(out, "{}", escaped(&done))?)
}

async fn test(name: &str, console: &Console) -> Outcome<String> {
    let saved =
        console.sources.sources()?.fetched.into_iter().find(|source| source.config.name.eq_ignore_ascii_case(name));
    let saved = saved.ok_or_else(|| Failure::Failed(format!("there is no source `{name}` to sync with")))?;
    match console
        .sources
        .test_source(Caller::default(), SourceDraft { config: saved.config, token: None, existing: true })
        .await?
    {
        TestResult::Ok { message } => Ok(message),
        TestResult::Failed { problem } => Err(Failure::Failed(problem.message)),
    }
}
