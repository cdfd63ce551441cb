//! The demo: a fictional month of runs and a few live ones, pushed the way that real agents push theirs.

mod accounts;
mod agents;
mod moment;
mod otlp;
mod parking;
mod run;
mod schedule;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use chrono::{NaiveDate, TimeDelta};
use serde_json::json;
use watchdesk_console::view::ImportReport;
use watchdesk_console::{Caller, Console, Encoding, Engine, Error, Result, Service, system_clock};
use watchdesk_model::query::Clock;
use watchdesk_model::{Execution, ExecutionId, PageRequest, Status};

use self::agents::trade;
use self::schedule::Batch;

const TICK: Duration = Duration::from_secs(1);
const UNFINISHED: &str =
    "source:support,finance,insights status:queued,running,interop_pending,awaiting_approval,waiting";

/// Adds whatever is missing of the demo's month up to now, and its accounts.
pub fn prepare(console: &Console) -> Result<()> {
    fill(console, system_clock())?;
    accounts::set_up(console)
}

/// Keeps a few runs growing for as long as this engine runs, if it is the demo's.
pub fn keep_alive(engine: &mut Engine) {
    if engine.console().is_demo() {
        engine.spawn(live(engine.console().clone()));
    }
}

/// Adds whatever is missing of the month up to `clock`.
pub fn fill(console: &Console, clock: Clock) -> Result<()> {
    let today = clock.now.utc().with_timezone(&clock.zone).date_naive();
    let days = (0..=schedule::DAYS).rev().map(|ago| today - TimeDelta::days(ago.into()));
    // The incident is a few days old when the demo is first opened, and goes on from there.
    let released = release_day(console, clock)?.unwrap_or(today - TimeDelta::days(3));
    let runs = days.flat_map(|day| [schedule::day(day, clock.zone), schedule::trade_day(day, released, clock.zone)]);
    push_news(console, runs.flatten().filter(|run| run.updated_at <= Some(clock.now)).collect())?;
    bring_forward(console, clock, [])?;
    parking::attend(console, clock, true)
}

fn release_day(console: &Console, clock: Clock) -> Result<Option<NaiveDate>> {
    let query = format!("source:{} revision:{}", trade::SERVICE, trade::NEW_REVISION);
    let first = PageRequest { query, ascending: true, limit: 1, ..PageRequest::default() };
    let rows = console.browse.list(&Caller::at(clock), &first)?.rows;
    Ok(rows.first().map(|row| row.began().utc().with_timezone(&clock.zone).date_naive()))
}

/// Starts the live runs that are due, and moves every unfinished run on to `clock`.
pub fn advance(console: &Console, clock: Clock) -> Result<()> {
    bring_forward(console, clock, Batch::live(clock.now))?;
    parking::attend(console, clock, false)
}

async fn live(console: Console) {
    loop {
        if let Err(error) = console.blocking(|console| advance(console, system_clock())).await {
            tracing::warn!(%error, "the demo's live runs could not be stored");
        }
        tokio::time::sleep(TICK).await;
    }
}

/// An id names its batch, so what an earlier launch left unfinished can be told to its end.
fn bring_forward(console: &Console, clock: Clock, due: impl IntoIterator<Item = Batch>) -> Result<()> {
    let request = PageRequest { query: UNFINISHED.into(), limit: 200, ..PageRequest::default() };
    let unfinished = console
        .browse
        .list(&Caller::at(clock), &request)?
        .rows
        .into_iter()
        .filter_map(|row| Batch::of(&row.external_id));
    let batches: BTreeSet<_> = unfinished.chain(due).chain([Batch::shift(clock.now)]).collect();
    let runs = batches.into_iter().flat_map(Batch::runs).map(|run| moment::as_of(&run, clock.now));
    // A sub-task does not exist before its parent asks for it.
    push_news(console, runs.filter(|run| run.parent_id.is_none() || run.status != Status::Queued).collect())
}

/// Pushes the runs that are not stored yet, or that have moved on since.
fn push_news(console: &Console, runs: Vec<Execution>) -> Result<()> {
    if !console.is_demo() {
        return Err(Error::Invalid("fictional runs go only into the demo's own data directory".into()));
    }
    let id = |run: &Execution| match &run.source {
        Some(source) if !run.is_trace() => ExecutionId::of(source, &run.id),
        _ => ExecutionId::of_trace(&run.id),
    };
    let stored = console.browse.summaries(&runs.iter().map(id).collect::<Vec<_>>())?;
    let stored: HashMap<_, _> = stored.into_iter().map(|row| (row.id, (row.status, row.step_count as usize))).collect();
    let is_news = |run: &Execution| {
        stored.get(&id(run)).is_none_or(|known| !run.is_trace() && *known != (run.status, run.steps.len()))
    };
    let (traces, documents): (Vec<_>, Vec<_>) = runs.into_iter().filter(is_news).partition(Execution::is_trace);
    if !traces.is_empty() {
        let request = json!({"resourceSpans": traces.iter().map(otlp::resource_spans).collect::<Vec<_>>()});
        accepted(console.ingest.push_otlp(request.to_string().as_bytes(), Encoding::Json)?)?;
    }
    if !documents.is_empty() {
        let body = serde_json::to_vec(&documents).map_err(|error| Error::Output(error.into()))?;
        accepted(console.ingest.push_executions(&body, None)?)?;
    }
    Ok(())
}

fn accepted(report: ImportReport) -> Result<()> {
    report.rejections.first().map_or(Ok(()), |why| Err(Error::Invalid(format!("a demo run was refused: {why}"))))
}
