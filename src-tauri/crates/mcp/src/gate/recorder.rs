//! Records the connection's execution. Each change goes into the journal at once, and from there no death of this
//! process takes it. The [`Scribe`] then stores it from a thread of its own, so that no call waits for the database.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use watchdesk_console::relay::{Report, outlive_file_size_limit};
use watchdesk_model::policy::SeenTool;
use watchdesk_model::{Execution, Status, Step, Timestamp};

use super::console::{ConsoleLink, Journal};
use super::scribe::{Note, Scribe};
use crate::rpc::{Params, Reply};

const TIME_TO_CATCH_UP: Duration = Duration::from_secs(2);
/// While the database cannot be written, neither memory nor the journal may grow without end.
const MOST_UNSTORED_BYTES: usize = 64 << 20;

pub struct Recorder {
    /// Nobody else can read the journal.
    is_remote: bool,
    record: Arc<Mutex<Record>>,
    notes: mpsc::Sender<Note>,
    warn: fn(&str),
}

/// What the gate and its scribe share.
pub struct Record {
    pub journal: Box<dyn Journal>,
    pub head: Execution,
    /// Those that the scribe has not taken yet, the oldest first.
    pub steps: Vec<Step>,
    pub has_changed: bool,
    /// Of the journal.
    pub unstored_bytes: usize,
    /// The scribe's last write failed.
    pub is_failing: bool,
    /// Why something that the scribe has not taken yet is in memory only.
    pub gap: Option<String>,
    /// Why the database takes no more of this run.
    pub refusal: Option<String>,
}

impl Record {
    /// The error is a sentence without its full stop.
    fn append(&mut self, step: Option<&Step>) -> Result<(), String> {
        // Each snapshot must beat the one before it, whatever the clock does. The scribe's fall in between.
        let next = self.head.updated_at.map(|last| Timestamp::from_micros(last.micros() + 2));
        self.head.updated_at = next.max(Some(Timestamp::now()));
        let snapshot = Execution { steps: step.into_iter().cloned().collect(), ..self.head.clone() };
        self.unstored_bytes += self.journal.append(snapshot)?;
        Ok(())
    }

    fn has_room(&self) -> Result<(), String> {
        match &self.refusal {
            Some(refusal) => Err(refusal.clone()),
            None if !self.is_failing || self.unstored_bytes < MOST_UNSTORED_BYTES => Ok(()),
            None => Err(format!("{} MiB of calls wait for its database already", MOST_UNSTORED_BYTES >> 20)),
        }
    }
}

impl Recorder {
    pub async fn start(console: &ConsoleLink, warn: fn(&str)) -> Result<Self, String> {
        outlive_file_size_limit();
        let (journal, storage) = console.open().await?;
        let head = Execution {
            id: console.id.clone(),
            status: Status::Running,
            agent_type: Some("mcp".to_owned()),
            subject: Some(format!("MCP connection to {}", console.name)),
            started_at: Some(Timestamp::now()),
            ..Execution::default()
        };
        let record = Record {
            journal,
            head,
            steps: Vec::new(),
            has_changed: false,
            unstored_bytes: 0,
            is_failing: false,
            gap: None,
            refusal: None,
        };
        let (record, (notes, inbox)) = (Arc::new(Mutex::new(record)), mpsc::channel());
        let scribe = Scribe::new(storage, warn, record.clone());
        std::thread::spawn(move || scribe.run(&inbox));
        Ok(Self { is_remote: console.is_remote(), record, notes, warn })
    }

    pub fn has_begun(&self) -> bool {
        self.record.lock().head.agent.is_some()
    }

    pub fn begin(&self, agent: String, details: Params) {
        let mut record = self.record.lock();
        (record.head.agent, record.head.details, record.head.error) = (Some(agent), details, None);
        self.keep(&mut record, None);
    }

    /// The run fails with this if it never begins.
    pub fn not_opened(&self, refusal: &Reply) {
        self.record.lock().head.error = Some(refusal.value()["message"].as_str().unwrap_or_default().to_owned());
    }

    /// For a call that is about to be forwarded, and must not be if this fails.
    pub fn admit(&self, step: &Step) -> Result<(), String> {
        let mut record = self.record.lock();
        record.has_room()?;
        record.append(Some(step))?;
        self.hand_over(&mut record, Some(step.clone()));
        Ok(())
    }

    /// For what has happened, whether or not it can be recorded.
    pub fn step(&self, step: Step) {
        self.keep(&mut self.record.lock(), Some(step));
    }

    /// For a call that was not forwarded. An agent may send those without end, so they count against the room.
    pub fn step_if_room(&self, step: Step) {
        let mut record = self.record.lock();
        if record.has_room().is_ok() {
            self.keep(&mut record, Some(step));
        }
    }

    fn keep(&self, record: &mut Record, step: Option<Step>) {
        if let Err(cause) = record.append(step.as_ref()) {
            // It is in memory in any case.
            record.unstored_bytes += step.iter().flat_map(serde_json::to_vec).map(|json| json.len()).sum::<usize>();
            if record.gap.replace(cause.clone()).is_none() {
                (self.warn)(&format!("the journal cannot be written, and no call is forwarded until it can: {cause}"));
            }
        }
        self.hand_over(record, step);
    }

    fn hand_over(&self, record: &mut Record, step: Option<Step>) {
        record.steps.extend(step);
        if !std::mem::replace(&mut record.has_changed, true) {
            self.send(Note::Changed);
        }
    }

    pub fn report(&self, agent: String, id: String, report: Report) {
        self.send(Note::Report { agent, id, report });
    }

    pub fn saw(&self, tools: Vec<SeenTool>) {
        self.send(Note::Saw(tools));
    }

    /// For when contact has been made again. The console may have given the run up meanwhile.
    pub fn resume(&self) {
        let mut record = self.record.lock();
        if self.is_remote && record.head.agent.is_some() {
            self.keep(&mut record, None);
        }
        self.send(Note::Retry);
    }

    /// Waits until the console would have the record even if this machine were lost. Its own journal is enough.
    pub async fn secure(&self) {
        if self.is_remote && !self.record.lock().is_failing {
            self.catch_up().await;
        }
    }

    pub async fn catch_up(&self) {
        let (done, written) = oneshot::channel();
        self.send(Note::CatchUp(done));
        tokio::time::timeout(TIME_TO_CATCH_UP, written).await.ok();
    }

    /// Fails if any of the run is neither in the database nor in the journal.
    pub async fn finish(&self, fault: Option<String>) -> Result<(), String> {
        {
            let mut record = self.record.lock();
            let head = &mut record.head;
            head.error = fault.or(head.error.take());
            head.status = if head.error.is_some() { Status::Failed } else { Status::Completed };
            head.ended_at = Some(Timestamp::now());
            if head.agent.is_some() || head.error.is_some() {
                self.keep(&mut record, None);
            }
        }
        let (done, ended) = oneshot::channel();
        self.send(Note::End(done));
        let outcome = ended.await.unwrap_or_else(|_| Err("a fault in Watchdesk stopped the recording".to_owned()));
        outcome.map_err(|cause| format!("not all of this connection is on record: {cause}"))
    }

    fn send(&self, note: Note) {
        self.notes.send(note).ok();
    }
}
