//! `config apply --dry-run`.

use std::io::{self, Write};

use watchdesk_console::view::MaskCount;
use watchdesk_console::{Caller, Console};
use watchdesk_model::config::Config;

use super::inventory::{note_damaged, scanning};
use crate::failure::Outcome;
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::format::counted;
use crate::terminal::{self, Cell, escaped, note};

const MOST_ROWS: usize = 20;

pub fn run(config: Config, json: bool, console: &Console, out: &mut impl Write) -> Outcome {
    let found = scanning("", None, |scan| console.inventory.dry_run(&Caller::default(), config, scan))?;
    note_damaged(&found.coverage);
    if json {
        return Ok(writeln!(out, "{}", terminal::json(&found)?)?);
    }
    writeln!(out, "Settings: {}.", escaped(&found.changes))?;
    let (values, read) = (counted(found.values, "value"), counted(found.coverage.read, "stored execution"));
    writeln!(out, "With --stored, they would mask {values} in {} of {read}.", found.by_run.len())?;
    counts("RULE", &found.by_rule, out)?;
    counts("FIELD", &found.by_field[..found.by_field.len().min(MOST_ROWS)], out)?;
    if !found.by_run.is_empty() {
        let runs = found.by_run.iter().take(MOST_ROWS);
        let cells = runs
            .map(|run| [run.id.to_string().into(), Cell::optional(run.agent.as_ref()), run.values.to_string().into()]);
        writeln!(out)?;
        terminal::table([Fixed("EXECUTION"), Flexible("AGENT"), Number("VALUES")], cells, &[], out)?;
    }
    out.flush()?;
    if found.by_field.len().max(found.by_run.len()) > MOST_ROWS {
        note(format_args!("At most {MOST_ROWS} fields and executions are listed. --json has all of them."));
    }
    note("Nothing was changed.");
    Ok(())
}

fn counts(heading: &str, rows: &[MaskCount], out: &mut impl Write) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let cells = rows.iter().map(|row| [row.name.clone(), row.values.to_string(), row.runs.to_string()].map(Cell::from));
    writeln!(out)?;
    terminal::table([Flexible(heading), Number("VALUES"), Number("RUNS")], cells, &[], out)
}
