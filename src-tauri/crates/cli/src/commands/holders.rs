//! What `find` has found and `erase` is about to remove.

use std::io::{self, Write};

use chrono_tz::Tz;
use serde_json::{Value, json};
use watchdesk_console::view::{FoundRecord, FoundRun, Holders, Holding, RecordKind};
use watchdesk_model::{Summary, marked};

use super::list;
use crate::terminal::escaped;

const HEADINGS: [(Holding, &str); 5] = [
    (Holding::Chosen, "Named"),
    (Holding::Masked, "Masked in"),
    (Holding::InClear, "In clear in"),
    (Holding::SameRun, "The same run under another source"),
    (Holding::Similar, "Only similar, and left by erasing; erase these by id if they are the same person's"),
];

pub fn write(holders: &Holders, zone: Tz, out: &mut impl Write) -> io::Result<()> {
    for (holding, heading) in HEADINGS {
        let runs = holders.runs.iter().filter(|run| run.holding == holding);
        let rows: Vec<_> = runs.map(|run| run.summary.clone().rendered()).collect();
        if !rows.is_empty() {
            writeln!(out, "{heading}:")?;
            list::table(&rows, zone, out)?;
            writeln!(out)?;
        }
    }
    if !holders.unread.is_empty() {
        writeln!(out, "Damaged, so not searched in full, and left by erasing; erase these by id to be sure:")?;
        list::table(&unread(holders), zone, out)?;
        writeln!(out)?;
    }
    holders.records.iter().try_for_each(|record| writeln!(out, "{}", escaped(&sentence(record))))
}

fn unread(holders: &Holders) -> Vec<Summary> {
    holders.unread.iter().cloned().map(Summary::rendered).collect()
}

fn sentence(FoundRecord { kind, id, holding, is_erased }: &FoundRecord) -> String {
    let id = marked::render(id);
    let (what, fate) = match kind {
        RecordKind::Request => (format!("request {id}, which has no execution"), "erasing removes it"),
        RecordKind::SavedView => (format!("the saved view \"{id}\""), "erasing removes it"),
        RecordKind::Start => (format!("start {id}"), "erasing removes its texts"),
        RecordKind::ProblemNote => (format!("the note on problem {id}"), "erasing removes it"),
        RecordKind::LogRecord => (format!("log record {id}, which waits for its span"), "erasing removes it"),
        RecordKind::Rule => (format!("masking rule {id}"), "it stays until you change the rule"),
        RecordKind::AuditEntry => (format!("the reason of audit entry {id}"), "the log never changes"),
    };
    if *holding == Holding::Similar && !is_erased {
        format!("Something similar is in {what}; erasing leaves it.")
    } else {
        format!("It is in {what}; {fate}.")
    }
}

/// Each execution is a summary with its `holding`.
pub fn json(fingerprint: &str, holders: &Holders) -> Value {
    let row = |run: &FoundRun| {
        let mut row = json!(run.summary.clone().rendered());
        row["holding"] = json!(run.holding);
        row
    };
    let (similar, sure): (Vec<_>, Vec<_>) = holders.runs.iter().partition(|run| run.holding == Holding::Similar);
    let rows = |runs: Vec<&FoundRun>| runs.into_iter().map(row).collect::<Value>();
    json!({
        "fingerprint": fingerprint, "executions": rows(sure), "similar": rows(similar), "records": holders.records,
        "damaged": unread(holders),
    })
}
