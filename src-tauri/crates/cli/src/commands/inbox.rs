use std::io::{self, Write};

use comfy_table::Color;
use watchdesk_console::view::{FetchedSource, Health};
use watchdesk_console::{Console, system_zone};
use watchdesk_model::request::{RequestRow, RequestState};

use crate::failure::Outcome;
use crate::terminal::Column::{Fixed, Flexible};
use crate::terminal::{self, Cell, format, note};

#[derive(clap::Args)]
pub struct Args {
    /// Settled requests too, newest first
    #[arg(long)]
    all: bool,
    /// Print an array of requests
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, console: &Console, out: &mut impl Write) -> Outcome {
    let rows: Vec<_> = console.inbox.inbox(args.all)?.into_iter().map(RequestRow::rendered).collect();
    if args.json {
        writeln!(out, "{}", terminal::json(&rows)?)?;
    } else if !rows.is_empty() {
        table(&rows, out)?;
    }
    out.flush()?;
    let gaps = gaps(console)?;
    gaps.iter().for_each(note);
    if !args.json && rows.is_empty() && gaps.is_empty() {
        note("Nothing is waiting.");
    } else if !args.json && rows.iter().any(|row| row.answerable && row.state == RequestState::Open) {
        note("Requests are decided in the Inbox of the window or a browser, and nowhere else.");
    }
    Ok(())
}

/// Why requests may be missing.
fn gaps(console: &Console) -> Outcome<Vec<String>> {
    let gap = |source: &FetchedSource| {
        let since = |at| format!(" since {}", format::time(at, system_zone()));
        let why = match source.health {
            Health::Ok if source.lists => return None,
            Health::Ok => "cannot list its runs, so those that are not tracked are missing".to_owned(),
            Health::New => "has not been read yet".to_owned(),
            Health::Paused => "is paused, so its requests may be missing".to_owned(),
            Health::Failing => format!("could not be read{}", source.failing_since.map(since).unwrap_or_default()),
        };
        Some(format!("The source {} {why}.", source.config.name))
    };
    Ok(console.sources.sources()?.fetched.iter().filter_map(gap).collect())
}

fn table(rows: &[RequestRow], out: &mut impl Write) -> io::Result<()> {
    let zone = system_zone();
    let asked = format!("ASKED ({zone})");
    let columns = [
        Fixed("EXECUTION"),
        Fixed("KIND"),
        Fixed("STATE"),
        Fixed(&asked),
        Fixed("EXPIRES"),
        Fixed("RISK"),
        Flexible("SOURCE"),
        Flexible("AGENT"),
        Flexible("REQUEST"),
    ];
    let cells = rows.iter().map(|row| {
        [
            Cell::optional(row.execution_id.as_ref()),
            row.kind.to_string().into(),
            Cell::from(request_status(row)).coloured((!row.state.is_settled()).then_some(Color::DarkYellow)),
            format::time(row.asked_at, zone).into(),
            Cell::optional(row.expires_at.map(|at| format::time(at, zone))),
            Cell::optional(row.risk),
            Cell::optional(row.named_source().map(str::to_owned)),
            Cell::optional(row.agent.as_ref()),
            row.title.clone().into(),
        ]
    });
    terminal::table(columns, cells, &["SOURCE", &asked, "EXECUTION", "KIND", "AGENT"], out)
}

/// The state, with who decided what.
pub fn request_status(row: &RequestRow) -> String {
    let verbs: Vec<_> = row.verbs.iter().map(ToString::to_string).collect();
    match (row.state, &row.decided_by) {
        (RequestState::Open, _) if !row.answerable => "open, not answerable here".to_owned(),
        (RequestState::Delivered, Some(name)) => format!("delivered: {} by {name}", verbs.join(", ")),
        (state, _) => state.to_string(),
    }
}
