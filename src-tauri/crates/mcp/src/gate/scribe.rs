//! Stores what the gate has recorded, in batches, and removes it from the journal.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;
use watchdesk_console::relay::{Connection, Report};
use watchdesk_console::{Console, Error, Result};
use watchdesk_model::policy::{SeenServer, SeenTool};
use watchdesk_model::{Execution, Status, Step, Timestamp};

use super::recorder::Record;

/// Changes are gathered for this long, and longer if writing is slow.
const GATHERING: Duration = Duration::from_millis(100);
const LONGEST_GATHERING: Duration = Duration::from_secs(2);
const MOST_SEEN: usize = 100_000;
/// In one transaction, so that a backlog keeps no sender out for long.
const MOST_STEPS: usize = 2000;
const MOST_REPORTS: usize = 500;

pub enum Note {
    Changed,
    Report {
        agent: String,
        id: String,
        report: Report,
    },
    Saw(Vec<SeenTool>),
    CatchUp(oneshot::Sender<()>),
    /// The answer says why something is lost, if anything is.
    End(oneshot::Sender<std::result::Result<(), String>>),
}

pub struct Scribe {
    console: Console,
    connection: Connection,
    server: String,
    warn: fn(&str),
    record: Arc<Mutex<Record>>,
    state: State,
}

#[derive(Default)]
struct State {
    is_failing: bool,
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
    reports: Vec<(String, String, Report)>,
    /// Tools that are not stored yet, each with its claim to only read. With none, the server itself is yet to be.
    seen: Option<HashMap<String, Option<bool>>>,
    /// Those who wait for the next write.
    waiting: Vec<oneshot::Sender<()>>,
    end: Option<oneshot::Sender<std::result::Result<(), String>>>,
}

impl Scribe {
    pub fn new(
        console: Console,
        connection: Connection,
        server: String,
        warn: fn(&str),
        record: Arc<Mutex<Record>>,
    ) -> Self {
        let state = State { seen: Some(HashMap::new()), ..State::default() };
        Self { console, connection, server, warn, record, state }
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
            let (now, state) = (Instant::now(), &self.state);
            let is_urgent = state.reports.len() + state.waiting.len() > 0 && !state.is_failing;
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
            Note::Report { agent, id, report } => state.reports.push((agent, id, report)),
            Note::Saw(tools) => {
                let seen = state.seen.get_or_insert_default();
                for SeenTool { name, read_only } in tools.into_iter().take(MOST_SEEN.saturating_sub(seen.len())) {
                    let known = seen.entry(name).or_default();
                    *known = read_only.or(*known);
                }
            }
            Note::CatchUp(done) => state.waiting.push(done),
            Note::End(done) => state.end = Some(done),
        }
    }

    fn end(mut self) -> std::result::Result<(), String> {
        let is_written = self.write();
        let lost = self.record.lock().refusal.take().or(self.state.gap.take());
        if is_written {
            self.connection.close();
        } else if lost.is_none() {
            self.connection.sync_journal().map_err(|error| error.to_string())?;
            (self.warn)("the last calls are in the journal, and are listed once the database can be written");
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
            self.connection.sync_journal().ok();
            if !self.state.is_failing {
                (self.warn)(&format!("calls are kept in the journal, since the database cannot be written: {error}"));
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

    fn try_to_write(&mut self) -> Result<()> {
        let state = &mut self.state;
        while !state.reports.is_empty() {
            let rest = state.reports.len().saturating_sub(MOST_REPORTS);
            self.console.inbox.take_reports(&state.reports[rest..])?;
            state.reports.truncate(rest);
        }
        if let Some(seen) = &state.seen {
            let tools = seen.iter().map(|(name, &read_only)| SeenTool { name: name.clone(), read_only }).collect();
            self.console.settings.add_seen(SeenServer { name: self.server.clone(), tools })?;
            state.seen = None;
        }
        let Some(head) = state.head.clone() else { return Ok(()) };
        self.store_steps(&head)?;
        self.connection.trim_journal(self.state.covered.0)?;
        self.record.lock().unstored_bytes -= self.state.covered.1;
        (self.state.head, self.state.gap) = (None, None);
        Ok(())
    }

    fn store_steps(&mut self, head: &Execution) -> Result<()> {
        let unstored = &mut self.state.unstored;
        let mut order: Vec<_> = unstored.values().map(|step| (step.started_at, step.id.clone())).collect();
        order.sort();
        if order.is_empty() {
            return self.connection.record(head.clone()).or_else(|error| note_refusal(&self.record, error));
        }
        for batch in order.chunks(MOST_STEPS) {
            let steps = batch.iter().filter_map(|(_, id)| unstored.get(id).cloned()).collect();
            if let Err(error) = self.connection.record(Execution { steps, ..head.clone() }) {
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
fn note_refusal(record: &Mutex<Record>, error: Error) -> Result<()> {
    let Error::Invalid(cause) = error else { return Err(error) };
    record.lock().refusal = Some(cause);
    Ok(())
}
