//! What an execution has asked of a person.

use std::io::{self, Write};

use watchdesk_console::{Console, system_zone};
use watchdesk_model::view::{RequestRow, RequestView};
use watchdesk_model::{ExecutionId, marked};

use super::section;
use crate::commands::inbox::standing;
use crate::failure::Outcome;
use crate::terminal::format;

pub fn rows(console: &Console, execution: &ExecutionId) -> Outcome<Vec<RequestRow>> {
    Ok(console.requests_of(execution)?.into_iter().map(RequestRow::rendered).collect())
}

/// A settled request takes one line, and one that waits is shown whole.
pub fn write(console: &Console, rows: &[RequestRow], out: &mut impl Write) -> Outcome {
    let (settled, waiting): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.state.is_settled());
    for row in waiting {
        whole(&console.request(&row.id)?, out)?;
    }
    let line = |row: &RequestRow| format!("{} ({})", row.title.replace('\n', " "), standing(row));
    Ok(section("Settled requests", &settled.into_iter().map(line).collect::<Vec<_>>().join("\n"), out)?)
}

fn whole(view: &RequestView, out: &mut impl Write) -> io::Result<()> {
    let (row, zone) = (&view.row, system_zone());
    let mut lines = vec![format!("{}, {}", row.kind, standing(row))];
    lines.extend(row.expires_at.map(|at| format!("Expires {} {zone}", format::time(at, zone))));
    let texts = [&row.note, &view.elsewhere, &view.warning, &view.message, &view.url];
    lines.extend(texts.into_iter().flatten().map(|text| marked::render(text).into_owned()));
    for call in &view.calls {
        let risk = call.risk.map(|risk| format!(" ({risk} risk)")).unwrap_or_default();
        lines.push(format!("{}{risk} {}", marked::render(&call.tool), call.json));
    }
    section("Request", &lines.join("\n"), out)
}
