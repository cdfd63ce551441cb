//! The one way into the cache: name, mask, seal and commit.

use std::collections::HashSet;

use watchdesk_model::view::{ImportReport, Rejection};
use watchdesk_model::{Execution, ExecutionId, Timestamp, marked};
use watchdesk_privacy::{Batch, MaskedExecution, detect};
use watchdesk_sources::documents::{Document, Refused};
use watchdesk_store::{Arrival, Error as StoreError, Merge, Writer};

use crate::{Console, Error, Result};

/// The source of a pushed or imported execution that names none.
const UNNAMED_SOURCE: &str = "import";
const MOST_REJECTIONS: usize = 1000;
const LONGEST_NAME: usize = 100;

/// A source's name is stored and shown as typed, so it must be harmless.
pub(crate) fn check_source_name(name: &str) -> Result<()> {
    let fault = if name.trim().is_empty() || name.trim() != name {
        "be empty, or start or end with a space".to_owned()
    } else if name.chars().count() > LONGEST_NAME {
        format!("be longer than {LONGEST_NAME} characters")
    } else if name.contains(|c: char| c.is_control() || c == marked::OPEN) {
        "hold control characters".to_owned()
    } else if !detect::find(name).is_empty() {
        "hold an address, a key or another value that is masked".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("a source's name must not {fault}")))
}

fn fetched_name(name: &str) -> String {
    format!("`{name}` is the name of a source that Watchdesk fetches from; send this under another name")
}

/// What an import or a push has done so far.
#[derive(Default)]
pub(crate) struct Tally {
    pub report: ImportReport,
    /// A trace that spans many documents counts once.
    traces: HashSet<ExecutionId>,
}

impl Tally {
    pub fn reject(&mut self, Refused { line, cause, spans, .. }: Refused) {
        let report = &mut self.report;
        (report.rejected, report.rejected_spans) = (report.rejected + 1, report.rejected_spans + spans);
        if report.rejections.len() < MOST_REJECTIONS {
            // Readers quote no values, but a cause can name a key, and keys can be protected.
            report.rejections.push(Rejection { file: report.file.clone(), line, cause: detect::redact(&cause) });
        }
    }
}

struct Prepared<'a> {
    id: ExecutionId,
    line: Option<u64>,
    /// The names that it would be listed under, in clear.
    names: HashSet<String>,
    exported: bool,
    masked: MaskedExecution<'a>,
}

fn prepare<'a>(batch: &Batch<'a>, mut execution: Execution, source: Option<&str>, line: Option<u64>) -> Prepared<'a> {
    let exported = !execution.protected.is_empty();
    let key_is_masked =
        execution.protected.iter().any(|one| one.step_id.is_none() && ["/id", "/source"].contains(&&*one.path));
    let same_source = source.is_none_or(|source| execution.source.as_deref() == Some(source));
    let given_id =
        execution.watchdesk_id.take().filter(|_| key_is_masked && same_source).and_then(|id| ExecutionId::parse(&id));
    let own = execution.source.take().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
    let name = source.map(str::to_owned).or(own);
    let (id, names, execution) = if execution.is_trace() {
        let services = execution.steps.iter().filter_map(|step| step.span.as_ref()?.service.clone());
        let names = name.clone().map_or_else(|| services.collect(), |name| HashSet::from([name]));
        let Execution { id, id_kind, steps, protected, .. } = execution;
        let id = id.to_ascii_lowercase();
        (
            ExecutionId::of_trace(&id),
            names,
            Execution { id, id_kind, steps, protected, source: name, ..Execution::default() },
        )
    } else {
        let name = name.unwrap_or_else(|| UNNAMED_SOURCE.to_owned());
        let id = given_id.unwrap_or_else(|| ExecutionId::of(&name, &execution.id));
        (id, HashSet::from([name.clone()]), Execution { source: Some(name), format: None, id_kind: None, ..execution })
    };
    Prepared { id, line, names, exported, masked: batch.mask(execution) }
}

fn keep(writer: &Writer, batch: &mut Batch, prepared: &mut Prepared, source: Option<&str>, merge: Merge) -> Result<()> {
    let Prepared { id, exported, masked, .. } = prepared;
    if writer.merge(Arrival { id, source, merge, exported: *exported, masked, now: Timestamp::now() })? {
        writer.keep_sealed(id, &batch.seal(id, masked)?)?;
    }
    Ok(())
}

impl Console {
    /// Refuses a name that pushed or imported executions cannot be stored under.
    pub(crate) fn check_receiving_name(&self, source: Option<&str>) -> Result<()> {
        let Some(name) = source else { return Ok(()) };
        check_source_name(name)?;
        if self.0.store.read(|reader| reader.is_fetched_source(name))? {
            Err(Error::Invalid(fetched_name(name)))
        } else {
            Ok(())
        }
    }

    /// Commits pushed or imported documents in one transaction.
    pub(crate) fn keep_documents(
        &self,
        documents: Vec<Document>,
        source: Option<&str>,
        tally: &mut Tally,
    ) -> Result<()> {
        let masker = self.masker()?;
        let mut batch = masker.batch();
        let lined = documents
            .into_iter()
            .flat_map(|document| document.executions.into_iter().map(move |one| (one, document.line)));
        let mut prepared: Vec<_> = lined.map(|(execution, line)| prepare(&batch, execution, source, line)).collect();
        if prepared.is_empty() {
            return Ok(());
        }
        let refusals = self.0.store.write(|writer| {
            let each = |one: &mut Prepared| {
                for name in &one.names {
                    if writer.is_fetched_source(name)? {
                        return Ok(Some(fetched_name(name)));
                    }
                }
                match keep(writer, &mut batch, one, source, Merge::Join) {
                    Err(Error::Store(error @ StoreError::TooManySteps)) => Ok(Some(error.to_string())),
                    outcome => outcome.map(|()| None),
                }
            };
            prepared.iter_mut().map(each).collect::<Result<Vec<_>>>()
        })?;
        for (Prepared { id, line, masked, .. }, refusal) in prepared.into_iter().zip(refusals) {
            let steps = masked.steps.len() as u64;
            if let Some(cause) = refusal {
                tally.reject(Refused { line, cause, spans: steps, too_large: false });
                continue;
            }
            tally.report.executions += u64::from(!masked.head.is_trace() || tally.traces.insert(id));
            tally.report.steps += steps;
        }
        self.after_ingest();
        Ok(())
    }

    /// Stores whole executions from a fetched source, unless that has been removed meanwhile.
    pub fn keep_fetched(&self, source: &str, executions: Vec<Execution>) -> Result<()> {
        let masker = self.masker()?;
        let mut batch = masker.batch();
        let mut prepared: Vec<_> = executions.into_iter().map(|one| prepare(&batch, one, Some(source), None)).collect();
        self.0.store.write(|writer| {
            if !writer.is_fetched_source(source)? {
                return Err(Error::NotFound(format!("the source `{source}` was removed")));
            }
            prepared.iter_mut().try_for_each(|one| keep(writer, &mut batch, one, Some(source), Merge::Replace))
        })?;
        self.after_ingest();
        Ok(())
    }

    /// The commit stands whatever happens here.
    pub(crate) fn after_ingest(&self) {
        if let Err(error) = self.clear_stale_log() {
            tracing::warn!(%error, "emptying the write-ahead log is put off");
        }
    }
}
