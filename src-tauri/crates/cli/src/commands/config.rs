use std::io::Write;
use std::path::{Path, PathBuf};

use watchdesk_console::{Caller, Console, config_from_toml, config_to_toml};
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
    /// Allow, by name, the tools that a gated server calls read-only and that have no rule
    AllowReadOnly(AllowReadOnly),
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
    /// Say what --stored would mask, by rule, field and execution, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the dry run's counts as JSON
    #[arg(long, requires = "dry_run")]
    json: bool,
}

#[derive(clap::Args)]
pub struct AllowReadOnly {
    /// The gate's --name
    server: String,
    /// The tools to allow. Without any, those on offer are listed and nothing is saved
    #[arg(value_name = "TOOL")]
    tools: Vec<String>,
    #[command(flatten)]
    admin: Admin,
}

pub fn run(command: Command, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let text = match command {
        Command::Apply(args) => return apply(args, console, prompt, out),
        Command::AllowReadOnly(args) => return allow_read_only(args, console, prompt, out),
        Command::Show => show(console)?,
        Command::Try { file, source } => {
            let config = file.map_or_else(|| Ok(console.settings.config()?), |file| read(&file))?;
            marked::render(&console.settings.try_rules(config.masking, &rest_of_stdin("text")?, source)?).into_owned()
        }
    };
    Ok(write_exact(&text, out)?)
}

/// A rule's warning is a comment above it, so that the text can be applied again.
fn show(console: &Console) -> Outcome<String> {
    let config = console.settings.config()?;
    let mut warnings = console.settings.rule_warnings(&config.gate.rules)?.into_iter();
    let with_warning = |line: &str| match (line == "[[gate.rules]]\n").then(|| warnings.next()).flatten().flatten() {
        Some(warning) => format!("# Warning: {warning}\n{line}"),
        None => line.to_owned(),
    };
    Ok(config_to_toml(&config)?.split_inclusive('\n').map(with_warning).collect())
}

fn allow_read_only(args: AllowReadOnly, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let unseen = || Failure::Failed("no gate has seen a server of this name; let its agent connect once".to_owned());
    let server =
        console.settings.gate_servers()?.into_iter().find(|server| server.name == args.server).ok_or_else(unseen)?;
    if args.tools.is_empty() {
        write_exact(&server.read_only.iter().map(|tool| format!("{tool}\n")).collect::<String>(), out)?;
        note(match server.read_only.len() {
            0 => "The server has listed no read-only tool that lacks a rule.",
            _ => "The server says that these only read. Nothing was saved: name those to allow after the server.",
        });
        return Ok(());
    }
    let by = args.admin.sign_in(console, prompt)?;
    console.settings.allow_read_only(&by, &server.name, &args.tools).map_err(asking_for_admin(&by))?;
    Ok(writeln!(out, "Allowed {}.", counted(args.tools.len() as u64, "tool"))?)
}

fn read(file: &Path) -> Outcome<Config> {
    let fault = |cause: String| Failure::Failed(format!("{}: {cause}", file.display()));
    let text = std::fs::read_to_string(file).map_err(|error| fault(error.to_string()))?;
    config_from_toml(&text).map_err(|error| fault(error.to_string()))
}

fn apply(args: Apply, console: &Console, prompt: Prompt, out: &mut impl Write) -> Outcome {
    let config = read(&args.file)?;
    if args.dry_run {
        return super::dry_run::run(config, args.json, console, out);
    }
    let by = args.admin.sign_in(console, prompt)?;
    let masks_alike = config.masking == console.settings.config()?.masking;
    console.settings.apply_config(&by, config).map_err(asking_for_admin(&by))?;
    let policy = console.settings.gate_policy()?;
    for (index, warning) in console.settings.rule_warnings(&policy.rules)?.into_iter().enumerate() {
        warning.into_iter().for_each(|warning| note(format_args!("Warning: gate rule {}: {warning}", index + 1)));
    }
    if policy.denies_all() {
        note("All calls are denied. To resume them, apply `deny_all = false` under [gate].");
    }
    if !args.stored {
        if !masks_alike && console.browse.count(&Caller::default(), "")? > 0 {
            note("What is already stored was left as it is. To mask that too, apply again with --stored.");
        }
        return Ok(writeln!(out, "Applied the settings.")?);
    }
    let bar = progress("{spinner} Masking stored executions: {pos}");
    let removal = console.maintenance.mask_stored(&by, |seen| bar.set_position(seen));
    bar.finish_and_clear();
    let removal = removal?;
    let changed = counted(removal.executions, "stored execution");
    let printed = writeln!(out, "Applied the settings, which changed {changed}.").and_then(|()| out.flush());
    check_cleared(removal)?;
    Ok(printed?)
}
