//! What an execution has asked of a person.

use std::io::{self, Write};

use serde_json::{Value, json};
use watchdesk_console::view::RequestView;
use watchdesk_console::{Console, system_zone};
use watchdesk_model::request::RequestRow;
use watchdesk_model::{ExecutionId, marked};

use super::section;
use crate::commands::inbox::request_status;
use crate::failure::Outcome;
use crate::terminal::format;

pub fn rows(console: &Console, execution: &ExecutionId) -> Outcome<Vec<RequestRow>> {
    Ok(console.inbox.requests_of(execution)?.into_iter().map(RequestRow::rendered).collect())
}

/// Without its id and digest, which are keyed, so that an exported run reads the same in another data directory.
pub fn json(RequestRow { kind, state, answerable, title, risk, expires_at, .. }: &RequestRow) -> Value {
    json!({
        "kind": kind, "state": state, "answerable": answerable, "title": title, "risk": risk, "expires_at": expires_at,
    })
}

/// A settled request takes one line, and one that waits is shown whole. Whether that says all that the run waits on.
pub fn write(console: &Console, rows: &[RequestRow], out: &mut impl Write) -> Outcome<bool> {
    let (settled, waiting): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.state.is_settled());
    let views = waiting.iter().map(|row| console.inbox.request(&row.id)).collect::<Result<Vec<_>, _>>()?;
    views.iter().try_for_each(|view| whole(view, out))?;
    let line = |row: &RequestRow| format!("{} ({})", row.title.replace('\n', " "), request_status(row));
    section("Settled requests", &settled.into_iter().map(line).collect::<Vec<_>>().join("\n"), out)?;
    Ok(!views.is_empty() && views.iter().all(|view| view.schema.is_none() && view.value.is_none()))
}

fn whole(view: &RequestView, out: &mut impl Write) -> io::Result<()> {
    let (row, zone) = (&view.row, system_zone());
    let mut lines = vec![format!("{}, {}", row.kind, request_status(row))];
    lines.extend(row.expires_at.map(|at| format!("Expires {} {zone}", format::time(at, zone))));
    let texts = [&row.note, &view.elsewhere, &view.warning, &view.message, &view.url];
    lines.extend(texts.into_iter().flatten().map(|text| marked::render(text).into_owned()));
    for call in &view.calls {
        let risk = call.risk.map(|risk| format!(" ({risk} risk)")).unwrap_or_default();
        lines.push(format!("{}{risk} {}", marked::render(&call.tool), call.json));
    }
    section("Request", &lines.join("\n"), out)
}
