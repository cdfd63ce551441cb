//! Any body is refused with a cause, or else stored so that every view of it opens and its export imports again.

use std::cell::RefCell;

use watchdesk_console::view::{Folding, ImportReport};
use watchdesk_console::{Caller, Console, Encoding, Error, Result};
use watchdesk_model::{ExecutionId, PageRequest};

use crate::scratch::Scratch;

/// Inputs share a database for a while, so that they also merge into each other.
const STORED_IN_ONE: usize = 40;

thread_local! {
    static IN_USE: RefCell<(Scratch, usize)> = RefCell::new((Scratch::new(), 0));
}

/// Every format that `watchdesk import` recognises.
pub fn import(input: &[u8]) {
    receive(|console| console.ingest.push_executions(input, None));
}

pub fn otlp(input: &[u8]) {
    let encoding = if input.starts_with(b"{") { Encoding::Json } else { Encoding::Protobuf };
    receive(|console| console.ingest.push_otlp(input, encoding));
}

fn receive(push: impl FnOnce(&Console) -> Result<ImportReport>) {
    IN_USE.with_borrow_mut(|(scratch, stored)| {
        match push(&scratch.console) {
            Err(Error::Invalid(_) | Error::TooLarge(_)) => return,
            Err(error) => panic!("an input caused a fault: {error}"),
            Ok(report) if report.executions == 0 => return,
            Ok(_) => look_at_one(&scratch.console, *stored).expect("what is stored can be read"),
        }
        *stored += 1;
        if *stored == STORED_IN_ONE {
            scratch.console.indexer.catch_up_index().expect("what is stored can be indexed");
            assert!(scratch.console.maintenance.check_database(drop).expect("the database is read").is_sound());
            (*scratch, *stored) = (Scratch::new(), 0);
        }
    });
}

fn look_at_one(console: &Console, turn: usize) -> Result<()> {
    let rows = console.browse.list(&Caller::default(), &PageRequest { limit: 1000, ..PageRequest::default() })?;
    let counts = console.browse.counts(&Caller::default(), "", None)?;
    assert!(rows.next.is_some() || counts.total == rows.rows.len() as u64, "the count is the list's length");
    // A report does not name the runs that changed, so they take turns.
    let chosen = rows.rows.get(turn % rows.rows.len().max(1));
    chosen.map_or(Ok(()), |row| look_at(console, &row.id))
}

fn look_at(console: &Console, id: &ExecutionId) -> Result<()> {
    console.browse.execution(id)?;
    console.browse.lineage(id)?;
    for row in console.browse.trace_rows(id, &Folding::default(), 0, 8)?.rows {
        console.browse.step(id, &row.id)?;
    }
    let export = serde_json::to_vec(&console.exports.rendered(id)?.execution).expect("an export can be written");
    let report = console.ingest.push_executions(&export, None)?;
    assert!(report.rejections.is_empty(), "an export is refused: {:?}", report.rejections);
    Ok(())
}
