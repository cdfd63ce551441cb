//! The one way into the cache: name, mask, seal and commit.

mod joining;
mod journal;
mod leases;
mod logs;
mod outbox;
pub(crate) mod receive;
pub mod relay;
mod remote_gates;
mod segments;
pub(crate) mod traffic;
mod turns;
mod waiting;

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;
use watchdesk_formats::dense;
use watchdesk_formats::documents::{Document, Refused};
use watchdesk_formats::otlp::coding_agents;
use watchdesk_model::config::Masking;
use watchdesk_model::{Diagnostic, Execution, ExecutionId, Step, Timestamp, marked, notes};
use watchdesk_privacy::{Batch, MaskedExecution, PastLimit, Rules, Turn, detect};
use watchdesk_sources::Fetched;
use watchdesk_store::{Arrival, Asker, Error as StoreError, Merge, Store, Writer};

use self::logs::LeftOut;
use self::waiting::Found;
use crate::view::{ImportReport, Rejection};
use crate::{Error, Indexer, Keys, MaskingRules, Result, inbox};

/// The source of a pushed or imported execution that names none.
const UNNAMED_SOURCE: &str = "import";
const MOST_REJECTIONS: usize = 1000;
const LONGEST_NAME: usize = 100;

/// An execution in clear, with the line on which it starts.
type Lined = (Execution, Option<u64>);

/// Masks and stores whatever arrives.
#[derive(Clone)]
pub struct Ingest {
    pub(crate) store: Arc<Store>,
    pub(crate) traffic: Arc<traffic::Traffic>,
    pub(crate) keys: Arc<Keys>,
    pub(crate) masking: Arc<MaskingRules>,
    pub(crate) indexer: Arc<Indexer>,
    /// The source that a sender's token fixes, in the copy that works for that sender.
    pub(crate) sender: Option<Arc<str>>,
}

pub fn check_source_name(name: &str) -> Result<()> {
    check_name("a source's name", name)
}

/// A name is stored and shown as typed, so it must be harmless.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    let fault = if name.trim().is_empty() || name.trim() != name {
        "be empty, or start or end with a space".to_owned()
    } else if name.chars().count() > LONGEST_NAME {
        format!("be longer than {LONGEST_NAME} characters")
    } else if name.contains(|c: char| c.is_control() || c == marked::OPEN) {
        "hold control characters".to_owned()
    } else if !detect::is_harmless_name(name) {
        "hold an address, a key or another value that is masked".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("{what} must not {fault}")))
}

fn fetched_name(name: &str) -> String {
    format!("`{name}` is the name of a connected source; send this under another name")
}

/// What an import or a push has done so far.
#[derive(Default)]
pub(crate) struct Intake {
    pub report: ImportReport,
    /// A trace that spans many documents counts once. As numbers, since one import can bring millions.
    traces: HashSet<u64>,
    left_out: LeftOut,
    /// It comes from a sender, and not from a person who imports.
    is_pushed: bool,
}

impl Intake {
    /// The report of a file or a body in any format. Log records that are left out are a fault only if nothing is kept:
    /// a Collector's file holds an application's ordinary logs too.
    fn finish(mut self) -> ImportReport {
        for refused in self.left_out.refusals() {
            if self.report.executions + self.report.erased == 0 {
                self.reject(refused);
            } else {
                self.report.log_records_left_out += refused.spans;
            }
        }
        ImportReport { done: true, file: None, ..self.report }
    }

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
    /// How many steps it came with, and how many log records.
    counts: (u64, u64),
    masked: MaskedExecution<'a>,
}

fn past(limit: PastLimit, line: Option<u64>, spans: u64) -> Refused {
    Refused { line, spans, too_large: true, cause: limit.to_string() }
}

/// Without a `turn`, it is not refused.
fn prepare<'a>(
    batch: &Batch<'a>,
    rules: &Rules,
    mut execution: Execution,
    source: Option<&str>,
    sender: Option<&str>,
    line: Option<u64>,
    turn: Option<&Turn>,
) -> std::result::Result<Prepared<'a>, Refused> {
    let source = sender.or(source);
    let exported = !execution.protected.is_empty();
    // Before a rule can mask what says so.
    execution.steps.iter_mut().for_each(watchdesk_model::tool_result::fail_by_result);
    let records = logs::count_records(&execution);
    let is_sent = |step: &&Step| execution.source.is_some() || step.logs.is_none();
    let [before, after] = turn.map_or([0, 0], |turn| turn.margins);
    let counts =
        (execution.steps[before..execution.steps.len() - after].iter().filter(is_sent).count() as u64, records);
    let key_is_masked =
        execution.protected.iter().any(|one| one.step_id.is_none() && ["/id", "/source"].contains(&&*one.path));
    let same_source = source.is_none_or(|source| execution.source.as_deref() == Some(source));
    // It could be the id of any source's run.
    let given_id = execution
        .watchdesk_id
        .take()
        .filter(|_| same_source && sender.is_none())
        .and_then(|id| ExecutionId::parse(&id));
    for note in &mut execution.notes {
        note.imported = true;
        note.edited_by.iter_mut().chain([&mut note.author]).for_each(|name| *name = detect::redact_name(name));
    }
    let own = execution.source.take().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
    let name = source.map(str::to_owned).or(own);
    let (id, names, execution) = if execution.is_trace() {
        let services = execution.steps.iter().filter_map(|step| step.span.as_ref()?.service.clone());
        let names = name.clone().map_or_else(|| services.collect(), |name| HashSet::from([name]));
        let Execution { id, id_kind, steps, protected, notes, mut diagnostics, .. } = execution;
        diagnostics.retain(Diagnostic::is_partly_stored);
        let id = id.to_ascii_lowercase();
        let exported_id = given_id.filter(|given| name.as_ref().is_some_and(|name| given.is_of_trace(name, &id)));
        (
            exported_id.unwrap_or_else(|| ExecutionId::of_trace_from(sender, &id)),
            names,
            Execution { id, id_kind, steps, protected, notes, diagnostics, source: name, ..Execution::default() },
        )
    } else {
        let name = name.unwrap_or_else(|| UNNAMED_SOURCE.to_owned());
        let id = given_id.filter(|_| key_is_masked).unwrap_or_else(|| ExecutionId::of(&name, &execution.id));
        (id, HashSet::from([name.clone()]), Execution { source: Some(name), format: None, id_kind: None, ..execution })
    };
    let masked = match turn {
        Some(turn) => batch.mask_turn(execution, &rules.of(&names), turn),
        None => Ok(batch.mask(execution, &rules.of(&names))),
    };
    let masked = masked.map_err(|limit| past(limit, line, counts.0 + counts.1))?;
    Ok(Prepared { masked, id, line, names, exported, counts })
}

/// Whether anything changed.
fn merge_and_seal(writer: &Writer, batch: &mut Batch, arrival: Arrival) -> Result<bool> {
    let (id, masked) = (arrival.id, arrival.masked);
    let changed = writer.merge(Arrival { masked, ..arrival })?;
    if changed {
        writer.keep_sealed(id, &batch.seal(id, masked, writer.public_keys()?)?)?;
    }
    Ok(changed)
}

/// Writes one batch that was masked before the transaction began.
struct Keeper<'a, 'key> {
    writer: &'a Writer<'a>,
    batch: Batch<'key>,
    rules: Arc<(Masking, Rules)>,
    rules_changed: bool,
    source: Option<&'a str>,
    sender: Option<&'a str>,
    merge: Merge,
    /// The log records that their steps had no room for.
    past_limit: u64,
}

impl Keeper<'_, '_> {
    /// False if the execution has been erased, and so stays out.
    fn keep(&mut self, Prepared { id, names, exported, masked, .. }: &mut Prepared) -> Result<bool> {
        if self.writer.keeps_out(id, &masked.head)? {
            return Ok(false);
        }
        // A span may come from another service than the one that its trace is listed under.
        let stored = if self.rules.1.depend_on_source() { self.writer.stored(id)? } else { None };
        if stored.is_some_and(|stored| names.insert(stored.summary.source)) || self.rules_changed {
            masked.apply(&self.rules.1.of(&*names));
        }
        let may_join = masked.steps.iter().any(|step| step.logs.is_some() || coding_agents::is_from_one(step));
        if masked.head.is_trace() && self.merge == Merge::Join && (may_join || self.writer.has_logs(id)?) {
            self.past_limit += logs::join(self.writer, id, masked, &self.rules.1.of(&*names))?;
        }
        let (source, merge, now) = (self.source, self.merge, Timestamp::now());
        let linked = self.writer.link_requests(id, &masked.head.id, self.sender)?;
        let changed = merge_and_seal(
            self.writer,
            &mut self.batch,
            Arrival { id, source, merge, exported: *exported, masked, now },
        )?;
        if masked.steps.iter().any(|step| step.logs.is_some()) {
            self.writer.note_logs(id)?;
        }
        if linked {
            inbox::drop_doubles(self.writer, id)?;
        }
        // They came knowing nothing of the run's values, or of each other's.
        if linked && inbox::mask_requests_of(self.writer, &mut self.batch, &self.rules.1, id)? {
            self.writer.set_log_stale(true)?;
        }
        // A trace is never parked: OTLP has no such state.
        if changed && merge == Merge::Join && !masked.head.is_trace() {
            inbox::follow_execution(self.writer, &mut self.batch, &self.rules.1.of(&*names), id)?;
        }
        Ok(true)
    }
}

impl Ingest {
    pub(crate) fn sender(&self) -> Option<&str> {
        self.sender.as_deref()
    }

    /// Refuses a name that pushed or imported executions cannot be stored under.
    pub fn check_receiving_name(&self, source: Option<&str>) -> Result<()> {
        let Some(name) = self.sender().or(source) else { return Ok(()) };
        check_source_name(name)?;
        if self.store.read(|reader| reader.is_fetched_source(name))? {
            Err(Error::Invalid(fetched_name(name)))
        } else {
            Ok(())
        }
    }

    /// Commits what has nobody to be refused to, and so is masked whatever that takes.
    pub(crate) fn keep_documents(
        &self,
        documents: Vec<Document>,
        source: Option<&str>,
        intake: &mut Intake,
    ) -> Result<()> {
        self.keep_turn(documents, source, None, intake)
    }

    /// Commits pushed or imported documents, but for what they have packed.
    fn keep_turn(
        &self,
        documents: Vec<Document>,
        source: Option<&str>,
        turn: Option<&Turn>,
        intake: &mut Intake,
    ) -> Result<()> {
        let _arriving = self.traffic.arriving();
        let mut arrivals = joining::join_traces(documents);
        let dependent = self.sort(&mut arrivals, intake)?;
        let mut found = self.keep_all(arrivals, source, turn, intake)?;
        found.extend(self.keep_dependent(dependent, source, intake)?);
        self.take_waiting(found, intake)
    }

    /// In one transaction. Returns the spans among them that log records may wait for.
    fn keep_all(
        &self,
        arrivals: Vec<Lined>,
        source: Option<&str>,
        turn: Option<&Turn>,
        intake: &mut Intake,
    ) -> Result<Vec<Found>> {
        if arrivals.is_empty() {
            return Ok(Vec::new());
        }
        let masker = self.keys.masker()?;
        let (batch, rules) = (masker.batch(), self.store.read(|reader| self.masking.rules(reader))?);
        let lined = arrivals.into_par_iter();
        let masked: Vec<_> = lined
            .map(|(execution, line)| prepare(&batch, &rules.1, execution, source, self.sender(), line, turn))
            .collect();
        let mut prepared: Vec<_> =
            masked.into_iter().filter_map(|one| one.map_err(|refused| intake.reject(refused)).ok()).collect();
        let (outcomes, past_limit) = self.store.write_bulk(|writer| {
            let mut keeper = self.keeper(writer, batch, &rules, source, Merge::Join)?;
            let each = |one: &mut Prepared| {
                // An export can give its run's id, which may be that of another source than the one it names.
                let stored = if one.exported { writer.stored(&one.id)? } else { None };
                for name in one.names.iter().chain(stored.as_ref().map(|stored| &stored.summary.source)) {
                    if writer.is_fetched_source(name)? {
                        return Ok(Err(fetched_name(name)));
                    }
                }
                match keeper.keep(one) {
                    Err(Error::Store(error @ StoreError::TooManySteps)) => Ok(Err(error.to_string())),
                    outcome => outcome.map(Ok),
                }
            };
            let outcomes = prepared.iter_mut().map(each).collect::<Result<Vec<_>>>();
            outcomes.map(|outcomes| (outcomes, keeper.past_limit))
        })?;
        let found =
            self.names_of(prepared.iter().zip(&outcomes).filter_map(|(one, how)| how.is_ok().then_some(one)))?;
        for (Prepared { id, line, masked, counts: (steps, records), .. }, outcome) in prepared.into_iter().zip(outcomes)
        {
            let mut is_new = || {
                u64::from(if masked.head.is_trace() {
                    intake.traces.insert(id.number())
                } else {
                    masked.first_step == 0
                })
            };
            match outcome {
                Ok(true) => {
                    intake.report.executions += is_new();
                    intake.report.steps += steps;
                    intake.report.log_records += records;
                }
                Ok(false) => intake.report.erased += is_new(),
                Err(cause) => intake.reject(Refused { line, cause, spans: steps + records, too_large: false }),
            }
        }
        intake.report.log_records = intake.report.log_records.saturating_sub(past_limit);
        intake.left_out.past_limit += past_limit;
        self.indexer.after_rewrite();
        Ok(found)
    }

    /// Stores whole executions from a fetched source, unless that has been removed meanwhile.
    pub fn keep_fetched(&self, source: &str, runs: Vec<Fetched>) -> Result<()> {
        let (mut executions, asks): (Vec<_>, Vec<_>) = runs.into_iter().map(|run| (run.execution, run.asks)).unzip();
        for execution in &mut executions {
            dense::restore(execution);
            notes::disown(execution);
        }
        let masker = self.keys.masker()?;
        let (batch, rules) = (masker.batch(), self.store.read(|reader| self.masking.rules(reader))?);
        let mut prepared: Vec<_> = executions
            .into_iter()
            .flat_map(|one| prepare(&batch, &rules.1, one, Some(source), None, None, None))
            .collect();
        self.store.write_bulk(|writer| {
            if !writer.is_fetched_source(source)? {
                return Err(Error::NotFound(format!("the source `{source}` was removed")));
            }
            let mut keeper = self.keeper(writer, batch, &rules, Some(source), Merge::Replace)?;
            for (one, asks) in prepared.iter_mut().zip(asks) {
                if let (true, Some(asks)) = (keeper.keep(one)?, asks) {
                    let (scope, run) = (keeper.rules.1.of(&one.names), Asker::Run(one.id.clone()));
                    inbox::take_asks(writer, &mut keeper.batch, &scope, &run, asks)?;
                }
            }
            Ok(())
        })?;
        self.indexer.after_rewrite();
        Ok(())
    }

    fn keeper<'a, 'key>(
        &'a self,
        writer: &'a Writer,
        batch: Batch<'key>,
        masked_with: &Arc<(Masking, Rules)>,
        source: Option<&'a str>,
        merge: Merge,
    ) -> Result<Keeper<'a, 'key>> {
        // Once a new rule is committed, nothing may be stored without it.
        let rules = self.masking.rules(writer)?;
        let (source, sender) = (self.sender().or(source), self.sender());
        Ok(Keeper {
            writer,
            batch,
            rules_changed: rules.0 != masked_with.0,
            rules,
            source,
            sender,
            merge,
            past_limit: 0,
        })
    }
}
