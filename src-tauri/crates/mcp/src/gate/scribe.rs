//! Stores what the gate has recorded, in batches, and removes it from the journal.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;
use watchdesk_console::relay::{Report, Reports};
use watchdesk_model::policy::SeenTool;
use watchdesk_model::{Execution, Status, Step, Timestamp};

use super::console::{Storage, Unstored};
use super::recorder::Record;

/// Changes are gathered for this long, and longer if writing is slow.
const GATHERING: Duration = Duration::from_millis(100);
const LONGEST_GATHERING: Duration = Duration::from_secs(2);
const MOST_SEEN: usize = 100_000;
/// In one transaction, so that a backlog keeps no sender out for long.
const MOST_STEPS: usize = 2000;

pub enum Note {
    Changed,
    Report {
        agent: String,
        id: String,
        report: Report,
    },
    Saw(Vec<SeenTool>),
    /// What failed may succeed now.
    Retry,
    CatchUp(oneshot::Sender<()>),
    /// The answer says why something is lost, if anything is.
    End(oneshot::Sender<Result<(), String>>),
}

pub struct Scribe {
    storage: Box<dyn Storage>,
    warn: fn(&str),
    record: Arc<Mutex<Record>>,
    state: State,
}

#[derive(Default)]
struct State {
    is_failing: bool,
    retries_now: bool,
    /// The run's head, if anything of the run is yet to be stored.
    head: Option<Execution>,
    unstored: HashMap<String, Step>,
    /// The last file of the journal that `head` and `unstored` cover, and the bytes up to its end.
    covered: (u64, usize),
    /// Why some of those are in memory only.
    gap: Option<String>,
    /// The steps that wait for a person.
    awaiting_approval: HashSet<String>,
    awaiting_answer: HashSet<String>,
    reports: Reports,
    /// Those who wait for the next write.
    waiting: Vec<oneshot::Sender<()>>,
    end: Option<oneshot::Sender<Result<(), String>>>,
}

impl Scribe {
    pub fn new(storage: Box<dyn Storage>, warn: fn(&str), record: Arc<Mutex<Record>>) -> Self {
        let reports = Reports { tools: Some(HashMap::new()), ..Reports::default() };
        Self { storage, warn, record, state: State { reports, ..State::default() } }
    }

    pub fn run(mut self, notes: &Receiver<Note>) {
        let (mut due, mut pause) = (None::<Instant>, GATHERING);
        loop {
            let left = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            match notes.recv_timeout(left) {
                Ok(note) => std::iter::once(note).chain(notes.try_iter()).for_each(|note| self.take(note)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if let Some(done) = self.state.end.take() {
                done.send(self.end()).ok();
                return;
            }
            let (now, state) = (Instant::now(), &mut self.state);
            let is_awaited = state.reports.requests.len() + state.waiting.len() > 0;
            let is_urgent = std::mem::take(&mut state.retries_now) || (is_awaited && !state.is_failing);
            if is_urgent || *due.get_or_insert(now + pause) <= now {
                let is_written = self.write();
                pause = (now.elapsed() * 10).clamp(GATHERING, LONGEST_GATHERING);
                due = (!is_written).then(|| Instant::now() + LONGEST_GATHERING);
            }
        }
    }

    fn take(&mut self, note: Note) {
        let state = &mut self.state;
        match note {
            Note::Changed => {}
            Note::Report { agent, id, report } => state.reports.requests.push((agent, id, report)),
            Note::Saw(tools) => {
                let seen = state.reports.tools.get_or_insert_default();
                for SeenTool { name, read_only } in tools.into_iter().take(MOST_SEEN.saturating_sub(seen.len())) {
                    let known = seen.entry(name).or_default();
                    *known = read_only.or(*known);
                }
            }
            Note::Retry => state.retries_now = state.is_failing,
            Note::CatchUp(done) => state.waiting.push(done),
            Note::End(done) => state.end = Some(done),
        }
    }

    fn end(mut self) -> Result<(), String> {
        let is_written = self.write();
        let lost = self.record.lock().refusal.take().or(self.state.gap.take());
        if is_written {
            self.storage.close();
        } else if lost.is_none() {
            let when = self.storage.leave(&self.state.reports)?;
            (self.warn)(&format!("the last calls are in the journal, and are listed {when}"));
        }
        lost.map_or(Ok(()), Err)
    }

    /// What could not be written is kept for the next try.
    fn write(&mut self) -> bool {
        self.take_changes();
        let written = self.try_to_write();
        self.state.waiting.clear();
        if let Err(error) = &written {
            // The next try syncs again, and the end says so if it still fails.
            self.storage.sync_journal().ok();
            if !self.state.is_failing {
                (self.warn)(&format!("calls are kept in the journal, since {}: {error}", self.storage.when_failing()));
            }
        }
        self.state.is_failing = written.is_err();
        self.record.lock().is_failing = written.is_err();
        written.is_ok()
    }

    fn take_changes(&mut self) {
        let (mut record, state) = (self.record.lock(), &mut self.state);
        if !std::mem::take(&mut record.has_changed) {
            return;
        }
        state.covered = (record.journal.close_segment(), record.unstored_bytes);
        state.gap = record.gap.take().or(state.gap.take());
        let (mut head, steps) = (record.head.clone(), std::mem::take(&mut record.steps));
        drop(record);
        for step in steps {
            for (status, ids) in [
                (Status::AwaitingApproval, &mut state.awaiting_approval),
                (Status::InteropPending, &mut state.awaiting_answer),
            ] {
                if step.status == status {
                    ids.insert(step.id.clone());
                } else {
                    ids.remove(&step.id);
                }
            }
            state.unstored.insert(step.id.clone(), step);
        }
        if head.ended_at.is_none() {
            let approval = (!state.awaiting_approval.is_empty()).then_some(Status::AwaitingApproval);
            let answer = (!state.awaiting_answer.is_empty()).then_some(Status::InteropPending);
            head.status = approval.max(answer).unwrap_or(Status::Running);
        }
        // Later than the journal's records that it covers, and earlier than the next one.
        head.updated_at = head.updated_at.map(|last| Timestamp::from_micros(last.micros() + 1));
        state.head = Some(head);
    }

    fn try_to_write(&mut self) -> Result<(), String> {
        let state = &mut self.state;
        if !state.reports.requests.is_empty() || state.reports.tools.is_some() {
            self.storage.report(&state.reports)?;
            state.reports = Reports::default();
        }
        let Some(head) = state.head.clone() else { return Ok(()) };
        self.store_steps(&head)?;
        // Removing a file waits for the disk, and they need not.
        self.state.waiting.clear();
        self.storage.trim_journal(self.state.covered.0)?;
        self.record.lock().unstored_bytes -= self.state.covered.1;
        (self.state.head, self.state.gap) = (None, None);
        Ok(())
    }

    fn store_steps(&mut self, head: &Execution) -> Result<(), String> {
        let unstored = &mut self.state.unstored;
        let mut order: Vec<_> = unstored.values().map(|step| (step.started_at, step.id.clone())).collect();
        order.sort();
        if order.is_empty() {
            return self.storage.record(head.clone()).or_else(|error| note_refusal(&self.record, error));
        }
        for batch in order.chunks(MOST_STEPS) {
            let steps = batch.iter().filter_map(|(_, id)| unstored.get(id).cloned()).collect();
            if let Err(error) = self.storage.record(Execution { steps, ..head.clone() }) {
                note_refusal(&self.record, error)?;
            }
            for (_, id) in batch {
                unstored.remove(id);
            }
        }
        Ok(())
    }
}

/// Steps that are refused would be refused again, and keep the run's end from being written. Other errors pass.
fn note_refusal(record: &Mutex<Record>, error: Unstored) -> Result<(), String> {
    match error {
        Unstored::Refused(cause) => record.lock().refusal = Some(cause),
        Unstored::PutOff(cause) => return Err(cause),
    }
    Ok(())
}
