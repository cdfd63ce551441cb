use std::io::{self, Write};

use watchdesk_console::view::{ClearReason, Coverage, FieldUse, Handling};
use watchdesk_console::{Caller, Console, Scan};

use crate::failure::Outcome;
use crate::query::QueryArgs;
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::format::counted;
use crate::terminal::{self, Cell, note, progress};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: QueryArgs,
    /// Read only this many of the newest matches [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Print an array with a row for each agent, field and kind
    #[arg(long)]
    json: bool,
}

/// Runs `work` on the matches of a query, with a count on the terminal.
pub fn scanning<T>(query: &str, limit: Option<u64>, work: impl FnOnce(&Scan) -> T) -> T {
    let bar = progress("{spinner} Reading executions: {pos}");
    let outcome = work(&Scan { query, limit, progress: &|read| bar.set_position(read) });
    bar.finish_and_clear();
    outcome
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let inventory = scanning(&args.query.text(), args.limit, |scan| console.inventory.take(&Caller::default(), scan))?;
    let rows: Vec<_> = inventory.agents.iter().flat_map(|agent| &agent.fields).collect();
    if args.json {
        writeln!(out, "{}", terminal::json(&rows)?)?;
    } else if !rows.is_empty() {
        table(rows, out)?;
    }
    out.flush()?;
    match inventory.coverage {
        Coverage { matching: 0, .. } => note("No execution matches."),
        Coverage { read, matching, .. } if read < matching => {
            note(format_args!("Counted in the newest {read} of {}.", counted(matching, "execution")));
        }
        Coverage { read, .. } => note(format_args!("Counted in {}.", counted(read, "execution"))),
    }
    note_damaged(&inventory.coverage);
    Ok(())
}

pub fn note_damaged(coverage: &Coverage) {
    if coverage.damaged > 0 {
        note(format_args!("{} could be read only in part.", counted(coverage.damaged, "damaged execution")));
    }
}

fn table(mut rows: Vec<&FieldUse>, out: &mut impl Write) -> io::Result<()> {
    // Every agent's known values come before the many fields of text.
    rows.sort_by_key(|row| row.class.is_none());
    let columns = [
        Flexible("AGENT"),
        Flexible("SOURCE"),
        Flexible("IN"),
        Flexible("FIELD"),
        Fixed("KIND"),
        Number("RUNS"),
        Number("MASKED"),
        Number("CLEAR"),
        Flexible("SENT TO"),
        Flexible("WHY CLEAR"),
    ];
    let list = |words: Vec<&str>| Cell::optional((!words.is_empty()).then(|| words.join(", ")));
    let reason = |reason: &ClearReason| match reason {
        ClearReason::DetectorOff => "detector off",
        ClearReason::Allowed => "allowed",
        ClearReason::StoredEarlier => "stored earlier",
    };
    let cells = rows.into_iter().map(|row| {
        let Handling { runs, masked, in_clear, reasons, providers } = &row.handling;
        let place = row.step.map_or("run".to_owned(), |kind| kind.to_string());
        [
            Cell::optional(row.agent.as_ref()),
            row.source.clone().into(),
            row.tool.as_ref().map_or(place, |tool| format!("tool {tool}")).into(),
            row.field.clone().into(),
            row.kind.clone().into(),
            runs.to_string().into(),
            masked.to_string().into(),
            in_clear.to_string().into(),
            list(providers.iter().map(|one| one.provider.as_deref().unwrap_or("unnamed")).collect()),
            list(reasons.iter().map(reason).collect()),
        ]
    });
    terminal::table(columns, cells, &["SOURCE", "WHY CLEAR", "IN"], out)
}
