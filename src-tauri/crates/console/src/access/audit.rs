//! Reading, checking and exporting the audit log. It holds no protected text, so it needs no role.

use std::io::Write;
use std::sync::Arc;

use watchdesk_model::audit::{Action, AuditEntry, AuditFilter, AuditPage, Verification};
use watchdesk_model::query::{self, Clock, Field, Query, Test};
use watchdesk_model::{ExecutionId, Role, Timestamp};
use watchdesk_store::{AuditQuery, NewAuditEntry, Store};

use crate::browse::rows::{write_header, write_line, write_row};
use crate::{Browse, Caller, Error, ExportFormat, PermissionCheck, Result, Rights};

const PAGE: u32 = 2000;
const CSV_COLUMNS: [&str; 10] =
    ["seq", "at", "actor", "action", "outcome", "reason", "execution_id", "value_id", "detail", "hash"];

/// Reads the log. Each use case writes its own entries.
#[derive(Clone)]
pub struct AuditLog {
    pub(crate) store: Arc<Store>,
    pub(crate) rights: Arc<Rights>,
    pub(crate) browse: Arc<Browse>,
}

fn bound(field: Field, text: &Option<String>, clock: Clock) -> Result<Option<Timestamp>> {
    let Some(text) = text.as_ref().filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    let parsed = Query::parse(&format!("{field}:{}", query::quoted(text.trim())), clock).ok();
    match parsed.as_ref().and_then(|query| query.terms.first()?.any.first()) {
        Some(Test::Since(at) | Test::Until(at)) => Ok(Some(*at)),
        _ => Err(Error::Invalid(format!("`{field}` takes 15m, 2h, 7d, a date such as 2026-03-10, or a timestamp"))),
    }
}

impl AuditLog {
    fn audit_query(&self, filter: &AuditFilter, clock: Clock) -> Result<AuditQuery> {
        // An erased execution is no longer in the cache, and its entries must still be found.
        let resolve = |text: &str| self.browse.resolve(text).or_else(|error| ExecutionId::parse(text).ok_or(error));
        Ok(AuditQuery {
            actor: filter.actor.clone(),
            action: filter.action,
            execution: filter
                .execution
                .as_deref()
                .map(str::trim)
                .filter(|text| !text.is_empty())
                .map(resolve)
                .transpose()?,
            since: bound(Field::Since, &filter.since, clock)?,
            until: bound(Field::Until, &filter.until, clock)?,
        })
    }

    pub fn audit_page(&self, by: &Caller, filter: &AuditFilter, before: Option<u64>, limit: u32) -> Result<AuditPage> {
        let query = self.audit_query(filter, by.clock)?;
        self.store.read(|reader| {
            let mut entries = reader.audit_entries(&query, before, limit.saturating_add(1))?;
            let more = entries.len() > limit as usize;
            entries.truncate(limit as usize);
            Ok(AuditPage {
                next: entries.last().filter(|_| more).map(|entry| entry.seq),
                entries,
                actors: reader.audit_actors()?,
            })
        })
    }

    /// Every entry that fits, oldest first.
    pub fn audit_entries(&self, by: &Caller, filter: &AuditFilter) -> Result<Vec<AuditEntry>> {
        let query = self.audit_query(filter, by.clock)?;
        Ok(self.store.read(|reader| reader.audit_entries(&query, None, u32::MAX))?.into_iter().rev().collect())
    }

    /// `anchor` is the head of an earlier verification, which must still be in the chain.
    pub fn verify_audit(&self, anchor: Option<&str>) -> Result<Verification> {
        Ok(self.store.read(|reader| reader.verify_audit(anchor))?)
    }

    /// Before an upload is read, since what it adds to the runs does not say who added it.
    pub fn record_import(&self, by: &Caller) -> Result<()> {
        let check = PermissionCheck::new(by, Role::Operator, "importing", Action::Import);
        self.rights.with_right(check, |writer, _, entry| Ok(writer.audit(entry.about("an uploaded file"))?))
    }

    /// Says how many entries were written.
    pub fn export_audit(
        &self,
        by: &Caller,
        filter: &AuditFilter,
        format: ExportFormat,
        out: &mut dyn Write,
    ) -> Result<u64> {
        let query = self.audit_query(filter, by.clock)?;
        self.rights
            .record_copy(by, NewAuditEntry::new("", Action::Export).about(format!("the audit log, as {format}")))?;
        // The log is read from its end, and written from its start, a page at a time.
        let page = |before| self.store.read_until(&by.cancel, |reader| reader.audit_entries(&query, before, PAGE));
        let (mut ends, mut before) = (Vec::new(), None);
        loop {
            let entries = page(before)?;
            let Some((newest, oldest)) = entries.first().zip(entries.last()) else { break };
            ends.push(newest.seq + 1);
            before = Some(oldest.seq);
        }
        if format == ExportFormat::Csv {
            write_header(out, &CSV_COLUMNS)?;
        }
        let mut written = 0;
        for end in ends.into_iter().rev() {
            for entry in page(Some(end))?.iter().rev() {
                match format {
                    ExportFormat::Csv => write_row(out, &CSV_COLUMNS, entry)?,
                    ExportFormat::JsonLines => write_line(out, entry)?,
                }
                written += 1;
            }
        }
        out.flush().map(|()| written).map_err(Error::Output)
    }
}
