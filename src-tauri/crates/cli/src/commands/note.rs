use std::io::Write;

use watchdesk_console::view::NoteDraft;
use watchdesk_console::{Caller, Console};
use watchdesk_model::{ExecutionId, marked};

use crate::failure::{Failure, Outcome};
use crate::prompt::Prompt;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put a note, labels or both on an execution, and print the note's id
    Add {
        #[command(flatten)]
        target: Target,
        #[arg(required_unless_present = "labels")]
        text: Option<String>,
        /// Give it again for each label
        #[arg(long = "label", value_name = "NAME")]
        labels: Vec<String>,
        /// The id of the step that it is about
        #[arg(long, value_name = "ID")]
        step: Option<String>,
    },
    /// Replace a note's text, its labels or both
    Edit {
        #[command(flatten)]
        target: Target,
        /// The note's id, as `show` prints it
        note: String,
        #[arg(required_unless_present = "labels")]
        text: Option<String>,
        /// Give it again for each label, or empty for none
        #[arg(long = "label", value_name = "NAME")]
        labels: Vec<String>,
    },
    /// Remove a note with its labels
    Remove {
        #[command(flatten)]
        target: Target,
        /// The note's id, as `show` prints it
        note: String,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// Watchdesk's id of the execution or, if only one has it, the source's
    id: String,
    /// Who writes; needed once an account exists
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

impl Target {
    fn open(self, console: &Console, prompt: Prompt) -> Outcome<(Caller, ExecutionId)> {
        let id = console.browse.resolve(&self.id)?;
        Ok((self.by.map_or_else(|| Ok(Caller::default()), |name| prompt.sign_in(console, &name))?, id))
    }
}

pub fn run(command: Command, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    match command {
        Command::Add { target, text, labels, step } => {
            let ((by, id), draft) =
                (target.open(console, prompt)?, NoteDraft { text: text.unwrap_or_default(), labels });
            Ok(writeln!(out, "{}", console.notes.add_note(&by, &id, step.as_deref(), &draft)?)?)
        }
        Command::Edit { target, note, text, labels } => {
            let (by, id) = target.open(console, prompt)?;
            let old = console.browse.execution(&id)?.notes.into_iter().find(|one| one.id.eq_ignore_ascii_case(&note));
            let old = old.ok_or_else(|| Failure::Failed("the execution has no such note".into()))?;
            let plain = |text: &String| marked::render(text).into_owned();
            let labels = if labels.is_empty() { old.labels.iter().map(plain).collect() } else { labels };
            let draft = NoteDraft { text: text.unwrap_or_else(|| plain(&old.text)), labels };
            Ok(console.notes.edit_note(&by, &id, &note, &draft)?)
        }
        Command::Remove { target, note } => {
            let (by, id) = target.open(console, prompt)?;
            Ok(console.notes.remove_note(&by, &id, &note)?)
        }
    }
}
