//! Ordinary log records and scores that name a span. A span is sent when it ends, so most come before theirs. They then
//! wait in the database, masked, and since the span may never come, their sender is told that they are not stored.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use watchdesk_formats::otlp::logs::{self, Awaited};
use watchdesk_model::tree::Tree;
use watchdesk_model::{ExecutionId, SpanRole, Step, Timestamp, outcome};
use watchdesk_privacy::{Held, SealedValue};
use watchdesk_store::{Merge, Reader, Wait, WaitingLogs, Writer};

use super::logs::trace;
use super::{Ingest, Intake, Prepared, prepare};
use crate::{Error, Result};

const ROOT: &str = "root";
const RESPONSE: &str = "response";
/// How many spans' records one transaction sets to wait, or takes in.
const AT_ONCE: usize = 1000;
/// A longer run is searched for the copies of a record's values behind the writer.
const SHORT_RUN: u32 = 1000;

/// The records of one request that cannot be stored without their span, in clear.
pub(super) type Dependent = HashMap<Awaited, Vec<Step>>;

/// A stored span, by one of the ways in which a record may name it.
pub(super) struct Found {
    wait: Wait,
    run: ExecutionId,
    trace: String,
    span: String,
}

/// What has waited for the spans of one run.
#[derive(Default)]
struct Taken {
    trace: String,
    steps: Vec<Step>,
    values: Vec<SealedValue>,
    rows: Vec<WaitingLogs>,
    /// How many of the records came with this intake.
    own: u64,
}

impl Ingest {
    /// Records wait only for their own sender's spans.
    fn wait_for(&self, awaited: &Awaited) -> Option<Wait> {
        let run_of = |trace: &str| ExecutionId::of_trace_from(self.sender(), trace);
        let (run, awaited) = match awaited {
            Awaited::Span { trace, span } => (run_of(trace), span.as_str()),
            Awaited::Root { trace } => (run_of(trace), ROOT),
            // Its run is not known yet.
            Awaited::Response(id) => (run_of(&format!("{RESPONSE} {id}")), RESPONSE),
            Awaited::Nothing => return None,
        };
        Some(Wait { run, awaited: awaited.to_owned() })
    }

    /// All the ways in which records may name the spans that have just been committed, if any records wait.
    pub(super) fn names_of<'a, 'key: 'a>(&self, kept: impl Iterator<Item = &'a Prepared<'key>>) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        if !self.store.read(|reader| reader.has_waiting_logs())? {
            return Ok(found);
        }
        for Prepared { id: run, masked, .. } in kept.filter(|one| one.masked.head.is_trace()) {
            for step in &masked.steps {
                let is_root = step.parent_id.is_none()
                    || step.span.as_ref().is_some_and(|span| span.roles.contains(&SpanRole::Root));
                let in_run = [step.id.as_str()].into_iter().chain(is_root.then_some(ROOT));
                let in_run = in_run.map(|awaited| Wait { run: run.clone(), awaited: awaited.to_owned() });
                let response = logs::response_id(step).and_then(|id| self.wait_for(&Awaited::Response(id.to_owned())));
                let named =
                    |wait| Found { wait, run: run.clone(), trace: masked.head.id.clone(), span: step.id.clone() };
                found.extend(in_run.chain(response).map(named));
            }
        }
        Ok(found)
    }

    /// Stores the records whose span is stored, and sets the others to wait. Gives the spans that have come meanwhile.
    pub(super) fn keep_dependent(
        &self,
        mut records: Dependent,
        source: Option<&str>,
        intake: &mut Intake,
    ) -> Result<Vec<Found>> {
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let mut by_trace: HashMap<String, Vec<Step>> = HashMap::new();
        for (awaited, Found { trace, span, .. }) in self.store.read(|reader| self.find(reader, records.keys()))? {
            let notes = records.remove(&awaited).into_iter().flatten();
            by_trace.entry(trace).or_default().extend(notes.map(|note| Step { id: span.clone(), ..note }));
        }
        self.keep_all(
            by_trace.into_iter().map(|(id, steps)| (trace(id, steps), None)).collect(),
            source,
            None,
            intake,
        )?;

        let (awaited, mut rest): (Vec<_>, _) = (records.keys().cloned().collect(), records.into_iter().peekable());
        while rest.peek().is_some() {
            self.set_waiting(rest.by_ref().take(AT_ONCE).collect(), source, intake)?;
        }
        // Records are committed before they look for their spans, and spans before they look for records. So of two
        // requests at the same time, one finds the other.
        Ok(self.store.read(|reader| self.find(reader, awaited.iter()))?.into_iter().map(|(_, found)| found).collect())
    }

    /// Those of these spans that are stored.
    fn find<'a>(&self, reader: &Reader, all: impl Iterator<Item = &'a Awaited>) -> Result<Vec<(Awaited, Found)>> {
        let (mut spans, mut responses) = (Vec::new(), HashSet::new());
        let run_of = |trace: &str| ExecutionId::of_trace_from(self.sender(), trace);
        for awaited in all {
            match awaited {
                Awaited::Span { trace, span } if reader.has_step(&run_of(trace), span)? => {
                    spans.push((awaited.clone(), trace.clone(), span.clone()));
                }
                Awaited::Root { trace } => {
                    let tree = Tree::build(reader.outlines_of(&run_of(trace))?);
                    spans.extend(
                        outcome::roots(&tree).next().map(|root| (awaited.clone(), trace.clone(), root.id.clone())),
                    );
                }
                Awaited::Response(id) => drop(responses.insert(id.as_str())),
                Awaited::Span { .. } | Awaited::Nothing => {}
            }
        }
        let checksums: Vec<_> = responses.iter().map(|id| logs::checksum(id)).collect();
        for (trace, call) in
            if checksums.is_empty() { Vec::new() } else { reader.recent_calls(self.sender(), &checksums)? }
        {
            let id = logs::response_id(&call).filter(|id| responses.remove(*id));
            spans.extend(id.map(|id| (Awaited::Response(id.to_owned()), trace, call.id.clone())));
        }
        let found = |(awaited, trace, span): (Awaited, String, String)| {
            let found = Found { wait: self.wait_for(&awaited)?, run: run_of(&trace), trace, span };
            Some((awaited, found))
        };
        Ok(spans.into_iter().filter_map(found).collect())
    }

    fn set_waiting(&self, records: Vec<(Awaited, Vec<Step>)>, source: Option<&str>, intake: &mut Intake) -> Result<()> {
        let masker = self.keys.masker()?;
        let (mut batch, rules) = (masker.batch(), self.store.read(|reader| self.masking.rules(reader))?);
        let mask = |(awaited, notes): (Awaited, Vec<Step>)| {
            let prepared = prepare(&batch, &rules.1, trace(String::new(), notes), source, self.sender(), None, None);
            Some((self.wait_for(&awaited)?, prepared.ok()?.masked))
        };
        let masked: Vec<_> = records.into_par_iter().filter_map(mask).collect();
        self.store.write_bulk(|writer| {
            let now = Timestamp::now();
            for (wait, masked) in masked {
                let count = masked.steps.len() as u64;
                if !writer.is_erased(&wait.run)? {
                    writer.add_waiting_logs(&wait, &batch.record(&wait.run, masked, writer.public_keys()?)?, now)?;
                }
                *intake.left_out.waiting.entry(wait).or_default() += count;
            }
            while writer.drop_expired_logs(now)? {}
            Ok(())
        })
    }

    /// Stores the records that have waited for these spans.
    pub(super) fn take_waiting(&self, found: Vec<Found>, intake: &mut Intake) -> Result<()> {
        if found.is_empty() {
            return Ok(());
        }
        let (masker, mut seen) = (self.keys.masker()?, HashSet::new());
        for some in found.chunks(AT_ONCE) {
            let mut by_run: HashMap<ExecutionId, Taken> = HashMap::new();
            self.store.read(|reader| {
                for Found { wait, run, trace, span } in some.iter().filter(|one| seen.insert(&one.wait)) {
                    for row in reader.logs_waiting_for(wait)? {
                        let taken = by_run.entry(run.clone()).or_default();
                        taken.trace.clone_from(trace);
                        if let Some(decoded) = masker.decode(&row.run, &row.record) {
                            taken.own += intake.left_out.take_back(wait, decoded.execution.steps.len() as u64);
                            taken.steps.extend(
                                decoded.execution.steps.into_iter().map(|note| Step { id: span.clone(), ..note }),
                            );
                            // A value opens only for the run that it was sealed for.
                            taken.values.extend(decoded.values.into_iter().filter(|_| row.run == *run));
                        } else {
                            tracing::error!(%run, "a waiting log record is damaged, and is passed over");
                        }
                        taken.rows.push(row);
                    }
                }
                Ok::<_, Error>(())
            })?;
            if !by_run.is_empty() {
                self.keep_taken(by_run, intake)?;
            }
        }
        Ok(())
    }

    fn keep_taken(&self, by_run: HashMap<ExecutionId, Taken>, intake: &mut Intake) -> Result<()> {
        let masker = self.keys.masker()?;
        let (batch, rules) = (masker.batch(), self.store.read(|reader| self.masking.rules(reader))?);
        let mask = |(id, mut taken): (ExecutionId, Taken)| {
            let services = taken.steps.iter().filter_map(|step| step.span.as_ref()?.service.clone());
            let names: HashSet<_> = self.sender().map_or_else(|| services.collect(), |name| [name.to_owned()].into());
            let execution = trace(std::mem::take(&mut taken.trace), std::mem::take(&mut taken.steps));
            let mut masked = batch.mask_stored(execution, &rules.1.of(&names));
            let held: Vec<_> = taken.values.iter().flat_map(|value| value.held.iter().cloned()).collect();
            masked.mask_copies_of(&held);
            (Prepared { id, line: None, names, exported: false, counts: (0, 0), masked }, held, taken)
        };
        let prepared: Vec<_> = by_run.into_iter().map(mask).collect();
        let own: u64 = prepared.iter().map(|(.., taken)| taken.own).sum();
        let (to_search, past_limit) = self.store.write_bulk(|writer| {
            let (mut keeper, mut to_search) = (self.keeper(writer, batch, &rules, None, Merge::Join)?, Vec::new());
            for (mut one, held, Taken { values, rows, .. }) in prepared {
                rows.iter().try_for_each(|row| writer.remove_waiting_logs(row))?;
                // It may have been erased, or pruned since.
                let Some(stored) = writer.stored(&one.id)? else { continue };
                let has_new_values = has_new(writer, &one.id, &held)?;
                if !one.masked.steps.is_empty() && keeper.keep(&mut one)? {
                    writer.keep_recovered(&one.id, &values, has_new_values)?;
                    to_search.extend((has_new_values && stored.summary.step_count <= SHORT_RUN).then_some(one.id));
                }
            }
            Ok::<_, Error>((to_search, keeper.past_limit.min(own)))
        })?;
        intake.report.log_records += own - past_limit;
        intake.left_out.past_limit += past_limit;
        self.indexer.remasker.catch_up(&to_search)?;
        self.indexer.after_rewrite();
        Ok(())
    }
}

/// Whether the run has yet to be searched for one of these values.
fn has_new(writer: &Writer, run: &ExecutionId, held: &[Held]) -> Result<bool> {
    if held.is_empty() {
        return Ok(false);
    }
    let known: HashSet<_> = writer.held_in(run)?.into_iter().map(|one| (one.fingerprint, one.class)).collect();
    Ok(held.iter().any(|one| !known.contains(&(one.fingerprint, one.class))))
}
