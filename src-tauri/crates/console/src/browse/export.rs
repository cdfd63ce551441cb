//! Executions as plain documents and rows, with each mask as its label.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use serde_json::Value;
use watchdesk_model::audit::Action;
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::tree::Node;
use watchdesk_model::{Execution, ExecutionId, FORMAT, PageRequest, Protected, Summary, marked, pointer};
use watchdesk_store::{Error as StoreError, NewAuditEntry};

use crate::browse::load_step;
use crate::browse::rows::{object, write_header, write_line, write_row};
use crate::{Browse, Caller, Error, Result, Rights};

const PAGE: u32 = 500;
const CSV_COLUMNS: [&str; 30] = [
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

/// A whole execution in plain text.
pub struct Rendered {
    pub summary: Summary,
    /// With its steps in tree order, and `protected` filled in.
    pub execution: Execution,
    /// Each step's place in the tree, in the same order.
    pub nodes: Vec<Node>,
}

/// Writes the part's masks as labels, and lists where they were.
fn render(part: &mut impl Part, execution: &ExecutionId, step_id: Option<&str>, protected: &mut Vec<Protected>) {
    part.visit(&mut |path: &[String], _: Role, text: &mut String| {
        if !text.contains(marked::OPEN) {
            return;
        }
        let mut seen = HashSet::new();
        protected.extend(marked::masks(text).filter(|mask| seen.insert(mask.clone())).map(|mask| Protected {
            id: mask.value_id(execution),
            step_id: step_id.map(|id| marked::render(id).into_owned()),
            path: marked::render(&pointer(path)).into_owned(),
            class: mask.class,
            fingerprint: Some(mask.short_fingerprint().to_owned()).filter(|digits| !digits.is_empty()),
            kind: mask.kind,
        }));
        *text = marked::render(text).into_owned();
    });
}

impl Rendered {
    /// The summary, then the format's other fields: what `show --json` prints.
    pub fn json(&self) -> Result<Value> {
        let (mut shown, mut fields) = (object(&self.summary)?, object(&self.execution)?);
        let steps = fields.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten();
        for (step, node) in steps.filter_map(Value::as_object_mut).zip(&self.nodes) {
            step.shift_insert(1, "depth".to_owned(), node.depth.into());
            step.extend(node.detached.map(|why| ("detached".to_owned(), why.to_string().into())));
            for key in ["parent_id", "input", "output"] {
                step.entry(key).or_insert(Value::Null);
            }
        }
        // The summary has only the start of these.
        let cut = ["agent", "agent_type", "subject", "error", "user_id", "revision", "environment", "tags"];
        for (key, value) in fields {
            if !shown.contains_key(&key) || cut.contains(&key.as_str()) {
                shown.insert(key, value);
            }
        }
        for key in ["input", "output", "conclusion"] {
            shown.entry(key).or_insert(Value::Null);
        }
        for key in ["diagnostics", "input_agent_visibility", "steps", "protected"] {
            shown.entry(key).or_insert(Value::Array(Vec::new()));
        }
        Ok(Value::Object(shown))
    }
}

impl Exports {
    pub fn rendered(&self, id: &ExecutionId) -> Result<Rendered> {
        self.browse.with_run(id, |reader, run| {
            let (mut execution, mut protected) = (reader.head(run)?, Vec::new());
            let key_is_masked = [Some(&execution.id), execution.source.as_ref()]
                .iter()
                .flatten()
                .any(|text| text.contains(marked::OPEN));
            // Whoever reads the export cannot vouch for any author.
            execution.notes.iter_mut().for_each(|note| note.imported = false);
            render(&mut execution, id, None, &mut protected);
            for outline in run.tree.steps() {
                let mut step = load_step(reader, run, &outline.id)?;
                render(&mut step, id, Some(&outline.id), &mut protected);
                execution.steps.push(step);
            }
            let (format, watchdesk_id) = (Some(FORMAT.to_owned()), key_is_masked.then(|| id.to_string()));
            Ok(Rendered {
                summary: Summary { damaged: reader.is_damaged(&run.stored), ..run.stored.summary.clone().rendered() },
                execution: Execution { format, watchdesk_id, protected, ..execution },
                nodes: run.tree.nodes.clone(),
            })
        })
    }

    /// One document in the own format.
    pub fn export_one(&self, by: &Caller, id: &ExecutionId, out: &mut dyn Write) -> Result<()> {
        let execution = self.rendered(id)?.execution;
        self.rights.record_copy(by, exporting(id, "one execution"))?;
        let written = serde_json::to_writer_pretty(&mut *out, &execution).map_err(std::io::Error::from);
        written.and_then(|()| writeln!(out)).map_err(Error::Output)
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
                    ExportFormat::JsonLines => match self.rendered(&row.id) {
                        Err(Error::NotFound(_)) => continue,
                        Ok(Rendered { summary: Summary { damaged: true, .. }, .. })
                        | Err(Error::Store(StoreError::Damaged(_))) => {
                            exported.damaged.push(row.id);
                            continue;
                        }
                        rendered => write_line(out, &rendered?.execution)?,
                    },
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
