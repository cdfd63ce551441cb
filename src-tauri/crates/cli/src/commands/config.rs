use std::io::Write;
use std::path::{Path, PathBuf};

use watchdesk_console::{Console, config_from_toml, config_to_toml, system_clock};
use watchdesk_model::config::Config;
use watchdesk_model::marked;

use super::erase::check_cleared;
use crate::failure::{Failure, Outcome, asking_for_admin};
use crate::prompt::{Admin, Prompt, rest_of_stdin};
use crate::terminal::format::counted;
use crate::terminal::{note, progress, write_exact};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the settings as TOML
    Show,
    /// Replace the settings with those in a TOML file
    Apply(Apply),
    /// Show what would be masked in the text on stdin. Nothing is stored
    Try {
        /// The settings to try [default: the saved ones]
        file: Option<PathBuf>,
        /// Use only the rules that hold for this source
        #[arg(long, value_name = "NAME")]
        source: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Apply {
    file: PathBuf,
    #[command(flatten)]
    admin: Admin,
    /// Also mask what is already stored, and clear the files of the old text
    #[arg(long)]
    stored: bool,
}

pub fn run(command: Command, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let text = match command {
        Command::Apply(args) => return apply(args, console, prompt, out),
        Command::Show => config_to_toml(&console.config()?)?,
        Command::Try { file, source } => {
            let config = file.map_or_else(|| Ok(console.config()?), |file| read(&file))?;
            marked::render(&console.try_rules(config.masking, &rest_of_stdin("text")?, source)?).into_owned()
        }
    };
    Ok(write_exact(&text, out)?)
}

fn read(file: &Path) -> Outcome<Config> {
    let fault = |cause: String| Failure::Failed(format!("{}: {cause}", file.display()));
    let text = std::fs::read_to_string(file).map_err(|error| fault(error.to_string()))?;
    config_from_toml(&text).map_err(|error| fault(error.to_string()))
}

fn apply(args: Apply, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let config = read(&args.file)?;
    let by = args.admin.sign_in(console, prompt)?;
    let masks_alike = config.masking == console.config()?.masking;
    console.apply_config(by.as_ref(), config).map_err(asking_for_admin(&by))?;
    if console.gate_policy()?.denies_all() {
        note("All calls are denied. To resume them, apply `deny_all = false` under [gate].");
    }
    if !args.stored {
        if !masks_alike && console.count("", system_clock())? > 0 {
            note("What is already stored was left as it is. To mask that too, apply again with --stored.");
        }
        return Ok(writeln!(out, "Applied the settings.")?);
    }
    let bar = progress("{spinner} Masking stored executions: {pos}");
    let removal = console.mask_stored(by.as_ref(), |seen| bar.set_position(seen));
    bar.finish_and_clear();
    let removal = removal?;
    let changed = counted(removal.executions, "stored execution");
    let printed = writeln!(out, "Applied the settings, which changed {changed}.").and_then(|()| out.flush());
    check_cleared(removal)?;
    Ok(printed?)
}
