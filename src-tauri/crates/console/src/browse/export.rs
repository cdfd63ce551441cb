//! Executions as plain documents and rows, with each mask as its label.

use std::io::{self, Write};
use std::sync::Arc;

use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};
use serde_json::{Map, Serializer, Value};
use watchdesk_model::audit::Action;
use watchdesk_model::{ExecutionId, PageRequest};
use watchdesk_store::{Error as StoreError, NewAuditEntry, Reader};

use crate::browse::rendering::{Layout, Rendered};
use crate::browse::rows::{write_header, write_row};
use crate::{Browse, Caller, Error, Result, Rights};

const PAGE: u32 = 500;
/// Up to this size, a run is written after its transaction has ended, and so whole and at whatever pace the reader has.
const HELD_BYTES: usize = 8 << 20;
const CSV_COLUMNS: [&str; 33] = [
    "id",
    "external_id",
    "source",
    "agent",
    "agent_type",
    "subject",
    "status",
    "started_at",
    "ended_at",
    "duration_ms",
    "conversation_id",
    "visibility",
    "step_count",
    "model_calls",
    "tool_calls",
    "input_tokens",
    "output_tokens",
    "cost",
    "error",
    "cost_estimated",
    "cost_partial",
    "tokens_partial",
    "leak_count",
    "user_id",
    "revision",
    "environment",
    "tags",
    "failed_tool_calls",
    "loops",
    "degraded",
    "note_count",
    "labels",
    "damaged",
];

/// Writes executions out, masked and on the record.
#[derive(Clone)]
pub struct Exports {
    pub(crate) rights: Arc<Rights>,
    pub(crate) browse: Arc<Browse>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportFormat {
    /// The own format, which imports again.
    JsonLines,
    Csv,
}

impl ExportFormat {
    /// The format, and a file's name for it.
    pub fn of_file(stem: &str, csv: bool) -> (Self, String) {
        if csv { (Self::Csv, format!("{stem}.csv")) } else { (Self::JsonLines, format!("{stem}.jsonl")) }
    }
}

impl std::fmt::Display for ExportFormat {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if *self == Self::Csv { "CSV" } else { "JSON Lines" })
    }
}

/// The audit entry for the export of one execution, or of a part of it.
pub(crate) fn exporting(id: &ExecutionId, what: &str) -> NewAuditEntry {
    NewAuditEntry { execution: Some(id.clone()), ..NewAuditEntry::new("", Action::Export).about(what) }
}

/// What came of exporting a list.
#[derive(Debug, Default)]
pub struct Exported {
    written: u64,
    /// A part must not pass for a whole run where the file is imported.
    damaged: Vec<ExecutionId>,
}

impl Exported {
    /// How many were written, or an error that names those that were not.
    pub fn whole(self) -> Result<u64> {
        if self.damaged.is_empty() {
            return Ok(self.written);
        }
        let fate = format!("had to be left out; the export has the other {}, and `show` what is left", self.written);
        Err(Error::damaged_runs(&fate, self.damaged))
    }
}

/// Passes nothing on until it has [`HELD_BYTES`].
struct Held<'a> {
    bytes: Vec<u8>,
    has_begun: bool,
    out: &'a mut dyn Write,
}

impl Write for Held<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > HELD_BYTES {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.has_begun = true;
        let written = self.out.write_all(&self.bytes);
        self.bytes.clear();
        written
    }
}

impl Exports {
    /// With all its steps in memory.
    pub fn rendered(&self, id: &ExecutionId) -> Result<Rendered> {
        self.with_head(id, |reader, head| head.whole(reader))
    }

    pub fn rendered_head(&self, id: &ExecutionId) -> Result<Rendered> {
        self.with_head(id, |_, head| Ok(head))
    }

    fn with_head<T>(&self, id: &ExecutionId, work: impl FnOnce(&Reader, Rendered) -> Result<T>) -> Result<T> {
        self.browse.with_shared_run(id, |reader, run| work(reader, Rendered::head(reader, run)?))
    }

    /// Writes one execution and a line's end.
    fn write(&self, id: &ExecutionId, layout: Layout, format: impl Formatter, out: &mut dyn Write) -> Result<()> {
        let mut held = Held { bytes: Vec::new(), has_begun: false, out };
        let mut json = Serializer::with_formatter(&mut held, format);
        let outcome = self.with_head(id, |reader, head| head.write(reader, layout, &mut json));
        if outcome.is_ok() || held.has_begun {
            held.bytes.push(b'\n');
            held.flush().map_err(Error::Output)?;
        }
        outcome
    }

    /// What `show --json` prints, with `more` fields.
    pub fn show(&self, id: &ExecutionId, more: Map<String, Value>, out: &mut dyn Write) -> Result<()> {
        self.write(id, Layout::Shown(more), PrettyFormatter::new(), out)
    }

    /// One document in the own format.
    pub fn export_one(&self, by: &Caller, id: &ExecutionId, out: &mut dyn Write) -> Result<()> {
        self.browse.with_run(id, |_, _| Ok(()))?;
        self.rights.record_copy(by, exporting(id, "one execution"))?;
        self.write(id, Layout::Document, PrettyFormatter::new(), out)
    }

    /// Writes every match, newest first, and says how many.
    pub fn export(&self, by: &Caller, query: &str, format: ExportFormat, out: &mut dyn Write) -> Result<u64> {
        self.export_list(by, PageRequest { query: query.to_owned(), ..PageRequest::default() }, format, out)?.whole()
    }

    /// Writes every page of a list, in its order.
    pub fn export_list(
        &self,
        by: &Caller,
        list: PageRequest,
        format: ExportFormat,
        out: &mut dyn Write,
    ) -> Result<Exported> {
        let mut request = PageRequest { limit: PAGE, after: None, ..list };
        let mut page = self.browse.list(by, &request)?;
        // The query stays out of the log, which cannot be erased.
        let which =
            if request.query.trim().is_empty() { "all executions" } else { "the executions that match a query" };
        self.rights.record_copy(by, NewAuditEntry::new("", Action::Export).about(format!("{which}, as {format}")))?;
        if format == ExportFormat::Csv {
            write_header(out, &CSV_COLUMNS)?;
        }
        let mut exported = Exported::default();
        loop {
            for row in page.rows {
                match format {
                    ExportFormat::Csv => write_row(out, &CSV_COLUMNS, &row.rendered())?,
                    ExportFormat::JsonLines => {
                        match self.write(&row.id, Layout::WholeDocument, CompactFormatter, out) {
                            Err(Error::NotFound(_)) => continue,
                            Err(Error::Store(StoreError::DamagedRecord)) => {
                                exported.damaged.push(row.id);
                                continue;
                            }
                            written => written?,
                        }
                    }
                }
                exported.written += 1;
            }
            if page.next.is_none() {
                return out.flush().map(|()| exported).map_err(Error::Output);
            }
            (request.after, request.as_of) = (page.next, Some(page.as_of));
            page = self.browse.list(by, &request)?;
        }
    }
}
