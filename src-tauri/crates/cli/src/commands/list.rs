use std::io::{IsTerminal, Write};

use chrono_tz::Tz;
use watchdesk_console::{Caller, Console, searches_protected};
use watchdesk_model::{PageRequest, Sort, Summary, spend};

use crate::failure::Outcome;
use crate::query::QueryArgs;
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{self, Cell, format, note};

const PAGE: usize = 500;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: QueryArgs,
    /// The most rows to print
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
    /// Greatest first; unknown values come last
    #[arg(long, ignore_case = true, default_value_t, value_parser = super::word::<Sort>())]
    sort: Sort,
    /// Least, or oldest, first
    #[arg(long)]
    ascending: bool,
    /// Print only the number of matches
    #[arg(long)]
    count: bool,
    /// Print an array of summaries
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let (query, caller) = (args.query.text(), Caller::default());
    if searches_protected(&query) {
        note("The query holds a value that is always masked, so a search cannot see it. Use `watchdesk find`.");
    }
    if args.count {
        return Ok(writeln!(out, "{}", console.browse.count(&caller, &query)?)?);
    }
    let request =
        PageRequest { query: query.clone(), sort: args.sort, ascending: args.ascending, ..Default::default() };
    let (rows, more) = rows(console, request, args.limit, &caller)?;
    if args.json {
        return Ok(writeln!(out, "{}", terminal::json(&rows)?)?);
    }
    if !rows.is_empty() {
        table(&rows, caller.clock.zone, out)?;
        out.flush()?;
    }
    if rows.iter().any(|row| row.started_at.is_none()) {
        note("* No start time is known; this is when it was first seen.");
    }
    if rows.iter().any(|row| row.from_future) {
        note("* Its sender's clock is ahead, and gave a start in the future; this is when it arrived.");
    }
    if rows.iter().any(|row| row.cost_partial || row.tokens_partial) {
        note(format_args!("{} The figure is partial: it leaves out calls that have none.", format::PARTIAL));
    }
    if more {
        note(format_args!(
            "Showing {} of {}. Use --limit for more.",
            rows.len(),
            console.browse.count(&caller, &query)?
        ));
    } else if rows.is_empty() && query.is_empty() {
        note("No executions yet. Import a file, add a source, or try `watchdesk --demo list`.");
    } else if rows.is_empty() {
        note("No execution matches.");
    }
    Ok(())
}

/// Up to `limit` rows, and whether there are more.
pub fn rows(
    console: &Console,
    mut request: PageRequest,
    limit: usize,
    caller: &Caller,
) -> Outcome<(Vec<Summary>, bool)> {
    let mut rows = Vec::new();
    loop {
        request.limit = (limit - rows.len()).saturating_add(1).min(PAGE) as u32;
        let page = console.browse.list(caller, &request)?;
        rows.extend(page.rows.into_iter().map(Summary::rendered));
        if rows.len() > limit || page.next.is_none() {
            let more = rows.len() > limit;
            rows.truncate(limit);
            return Ok((rows, more));
        }
        (request.after, request.as_of) = (page.next, Some(page.as_of));
    }
}

/// A terminal cuts a long subject, and whole labels would push out what tells runs apart.
fn subject(row: &Summary) -> String {
    let subject = row.subject.as_ref().unwrap_or(&row.external_id);
    let subject = if std::io::stdout().is_terminal() { format::short_labels(subject) } else { subject.clone() };
    if row.damaged { format!("(damaged) {subject}") } else { subject }
}

pub fn table(rows: &[Summary], zone: Tz, out: &mut impl Write) -> std::io::Result<()> {
    let started = format!("STARTED ({zone})");
    let columns = [
        Fixed("ID"),
        Fixed("STATUS"),
        Fixed(&started),
        Number("TOOK"),
        Number("TOKENS"),
        Number("COST"),
        Flexible("SOURCE"),
        Flexible("AGENT"),
        Flexible("SUBJECT"),
    ];
    let cells = rows.iter().map(|row| {
        let tokens = spend::sum([row.input_tokens, row.output_tokens]);
        let seen = || format!("{}*", format::time(row.first_seen_at, zone));
        [
            row.id.to_string().into(),
            format::outcome(row),
            row.started_at.filter(|_| !row.from_future).map_or_else(seen, |start| format::time(start, zone)).into(),
            Cell::optional(row.duration_ms.map(format::duration)),
            Cell::optional(tokens.map(|tokens| format::figure(tokens, row.tokens_partial))),
            Cell::optional(row.cost.map(|cost| format::cost(cost, row.cost_estimated, row.cost_partial))),
            row.source.clone().into(),
            Cell::optional(row.agent.as_ref()),
            subject(row).into(),
        ]
    });
    terminal::table(columns, cells, &["COST", "TOKENS", "SOURCE", "TOOK", "AGENT"], out)
}
