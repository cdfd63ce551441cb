use std::io::Write;

use watchdesk_console::{Caller, Console, ExportFormat};
use watchdesk_model::audit::{Action, AuditFilter};

use crate::failure::{Failure, Outcome};
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{self, Cell, Table, format, note};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    filter: Filter,
    /// Print an array of entries
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write the entries to stdout
    Export {
        #[command(flatten)]
        filter: Filter,
        #[arg(long, ignore_case = true, default_value = "jsonl", value_parser = ["jsonl", "csv"])]
        format: String,
    },
    /// Check that no entry was changed or removed
    Verify {
        /// The head from an earlier check, which must still be in the log
        #[arg(long, value_name = "HASH")]
        head: Option<String>,
    },
}

#[derive(clap::Args)]
struct Filter {
    /// Only what this person did
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    #[arg(long, ignore_case = true, value_parser = super::word::<Action>())]
    action: Option<Action>,
    /// Only entries about this execution
    #[arg(long, value_name = "ID")]
    execution: Option<String>,
    /// Such as 7d, 2026-03-10 or a timestamp
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// As --since; both ends are included
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl From<Filter> for AuditFilter {
    fn from(Filter { user, action, execution, since, until }: Filter) -> Self {
        Self { actor: user, action, execution, since, until }
    }
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    match args.command {
        None => list(&args.filter.into(), args.json, console, out),
        Some(Command::Verify { head }) => verify(head.as_deref(), console, out),
        Some(Command::Export { filter, format }) => {
            let format = if format.eq_ignore_ascii_case("csv") { ExportFormat::Csv } else { ExportFormat::JsonLines };
            console.audit.export_audit(&Caller::default(), &filter.into(), format, out)?;
            Ok(())
        }
    }
}

fn list(filter: &AuditFilter, json: bool, console: &Console, out: &mut impl Write) -> Outcome {
    let caller = Caller::default();
    let entries = console.audit.audit_entries(&caller, filter)?;
    if json {
        return Ok(writeln!(out, "{}", terminal::json(&entries)?)?);
    }
    if entries.is_empty() {
        note("No audit entry matches.");
        return Ok(());
    }
    let at = format!("AT ({})", caller.clock.zone);
    let columns = [
        Number("NO"),
        Fixed(&at),
        Flexible("USER"),
        Fixed("ACTION"),
        Fixed("OUTCOME"),
        Fixed("EXECUTION"),
        Flexible("DETAIL"),
        Flexible("REASON"),
    ];
    let rows = entries.into_iter().map(|entry| {
        let colour = (entry.outcome != "ok").then_some(console::Color::Red);
        [
            entry.seq.to_string().into(),
            format::time(entry.at, caller.clock.zone).into(),
            entry.actor.into(),
            entry.action.into(),
            Cell::from(entry.outcome).coloured(colour),
            Cell::optional(entry.execution_id),
            Cell::optional(entry.detail),
            Cell::optional(entry.reason),
        ]
    });
    Ok(Table::new(columns, rows).sparing(&["NO", "EXECUTION", "DETAIL"]).write(out)?)
}

fn verify(anchor: Option<&str>, console: &Console, out: &mut impl Write) -> Outcome {
    let checked = console.audit.verify_audit(anchor)?;
    match (checked.fault, checked.head) {
        (Some(fault), _) => Err(Failure::Failed(format!("the audit log is broken: {fault}"))),
        (None, None) => Ok(writeln!(out, "The audit log is empty.")?),
        (None, Some(head)) => Ok(writeln!(out, "The chain is whole up to entry {}. Head: {head}", checked.entries)?),
    }
}
