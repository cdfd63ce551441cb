//! Writes the connection's execution from a thread of its own, so that no call waits for the database.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use watchdesk_console::relay::{Connection, Report};
use watchdesk_console::{Console, Error};
use watchdesk_model::policy::{SeenServer, SeenTool};
use watchdesk_model::{Execution, Status, Step, Timestamp};

use super::{Options, steps};
use crate::rpc::{self, Params, Reply};

/// Changes are gathered for this long, and longer if writing is slow.
const GATHERING: Duration = Duration::from_millis(100);
const LONGEST_GATHERING: Duration = Duration::from_secs(2);
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(2);
/// While the database cannot be written, memory must not grow without end.
const MOST_UNWRITTEN: usize = 100_000;
const MOST_UNWRITTEN_BYTES: usize = 128 << 20;

enum Note {
    Begin { agent: String, details: Params },
    NotOpened(String),
    Step(Box<Step>, Option<Reply>),
    Report { agent: String, id: String, report: Report },
    Saw(Vec<SeenTool>),
    CatchUp(oneshot::Sender<()>),
    End(Option<String>, oneshot::Sender<()>),
}

pub struct Recorder {
    pub run_id: String,
    notes: mpsc::Sender<Note>,
    has_begun: AtomicBool,
}

impl Recorder {
    pub fn start(console: &Console, Options { name, warn, .. }: &Options) -> Result<Self, String> {
        let run_id = rpc::new_id();
        let connection = console.relay.open_connection(name, &run_id).map_err(|error| format!("--name: {error}"))?;
        let head = Execution {
            id: run_id.clone(),
            agent_type: Some("mcp".to_owned()),
            subject: Some(format!("MCP connection to {name}")),
            started_at: Some(Timestamp::now()),
            ..Execution::default()
        };
        let state = State { seen: Some(HashMap::new()), ..State::default() };
        let scribe = Scribe { console: console.clone(), connection, server: name.clone(), warn: *warn, head, state };
        let (notes, inbox) = mpsc::channel();
        std::thread::spawn(move || scribe.run(&inbox));
        Ok(Self { run_id, notes, has_begun: AtomicBool::new(false) })
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Relaxed)
    }

    pub fn begin(&self, agent: String, details: Params) {
        self.has_begun.store(true, Ordering::Relaxed);
        self.send(Note::Begin { agent, details });
    }

    /// The run fails with this if it never begins.
    pub fn not_opened(&self, refusal: &Reply) {
        self.send(Note::NotOpened(refusal.value()["message"].as_str().unwrap_or_default().to_owned()));
    }

    pub fn step(&self, step: Step, reply: Option<Reply>) {
        self.send(Note::Step(Box::new(step), reply));
    }

    /// In the database and not at the listener, so that it holds while the console is not running.
    pub fn report(&self, agent: String, id: String, report: Report) {
        self.send(Note::Report { agent, id, report });
    }

    pub fn saw(&self, tools: Vec<SeenTool>) {
        self.send(Note::Saw(tools));
    }

    pub async fn catch_up(&self) {
        let (done, written) = oneshot::channel();
        self.send(Note::CatchUp(done));
        tokio::time::timeout(TIME_TO_CATCH_UP, written).await.ok();
    }

    /// Returns once the run's end is written, or cannot be.
    pub async fn finish(&self, fault: Option<String>) {
        let (done, ended) = oneshot::channel();
        self.send(Note::End(fault, done));
        ended.await.ok();
    }

    fn send(&self, note: Note) {
        self.notes.send(note).ok();
    }
}

struct Scribe {
    console: Console,
    connection: Connection,
    server: String,
    warn: fn(&str),
    head: Execution,
    state: State,
}

#[derive(Default)]
struct State {
    is_behind: bool,
    is_failing: bool,
    unwritten: HashMap<String, Step>,
    /// Of the payloads taken while writing fails.
    unwritten_bytes: usize,
    /// The steps that wait for a person.
    parked: HashMap<String, Status>,
    reports: Vec<(String, String, Report)>,
    /// Tools that are not stored yet, each with its claim to only read. With none, the server itself is yet to be.
    seen: Option<HashMap<String, Option<bool>>>,
    /// Those who wait for the next write.
    waiting: Vec<oneshot::Sender<()>>,
}

impl Scribe {
    fn run(mut self, notes: &Receiver<Note>) {
        let (mut due, mut pause) = (None::<Instant>, GATHERING);
        loop {
            let left = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            let is_urgent = match notes.recv_timeout(left) {
                Ok(Note::End(fault, _done)) => return self.end(fault),
                Err(RecvTimeoutError::Disconnected) => return self.end(None),
                Ok(note) => self.take(note),
                Err(RecvTimeoutError::Timeout) => true,
            };
            let now = Instant::now();
            if is_urgent || *due.get_or_insert(now + pause) <= now {
                let is_written = self.write();
                pause = (now.elapsed() * 10).clamp(GATHERING, LONGEST_GATHERING);
                due = (!is_written).then(|| Instant::now() + LONGEST_GATHERING);
            }
        }
    }

    /// Whether it should be written at once.
    fn take(&mut self, note: Note) -> bool {
        let (head, state) = (&mut self.head, &mut self.state);
        match note {
            Note::Begin { agent, details } => {
                (head.agent, head.details, head.error, state.is_behind) = (Some(agent), details, None, true);
            }
            Note::NotOpened(cause) => head.error = Some(cause),
            Note::Step(mut step, reply) => {
                reply.iter().for_each(|reply| steps::add_reply(&mut step, reply));
                state.parked.remove(&step.id);
                state.parked.extend(step.status.is_parked().then(|| (step.id.clone(), step.status)));
                if state.is_failing {
                    let payloads = step.input.iter().chain(&step.output);
                    state.unwritten_bytes += payloads.map(|payload| payload.to_string().len()).sum::<usize>();
                }
                if state.unwritten.len() < MOST_UNWRITTEN && state.unwritten_bytes < MOST_UNWRITTEN_BYTES {
                    state.unwritten.insert(step.id.clone(), *step);
                }
                state.is_behind = true;
            }
            Note::Report { agent, id, report } => state.reports.push((agent, id, report)),
            Note::Saw(tools) => {
                let seen = state.seen.get_or_insert_default();
                for SeenTool { name, read_only } in tools.into_iter().take(MOST_UNWRITTEN.saturating_sub(seen.len())) {
                    let known = seen.entry(name).or_default();
                    *known = read_only.or(*known);
                }
            }
            Note::CatchUp(done) => state.waiting.push(done),
            Note::End(..) => {}
        }
        state.reports.len() + state.waiting.len() > 0 && !state.is_failing
    }

    fn end(mut self, fault: Option<String>) {
        let head = &mut self.head;
        head.error = fault.or(head.error.take());
        head.status = if head.error.is_some() { Status::Failed } else { Status::Completed };
        head.ended_at = Some(Timestamp::now());
        self.state.is_behind = head.agent.is_some() || head.error.is_some();
        if self.write() {
            self.connection.close();
        }
    }

    /// What could not be written is kept for the next try.
    fn write(&mut self) -> bool {
        let written = self.try_to_write();
        self.state.waiting.clear();
        if let Some(error) = written.as_ref().err().filter(|_| !self.state.is_failing) {
            (self.warn)(&format!("calls go on, but cannot be recorded at present: {error}"));
        }
        self.state.is_failing = written.is_err();
        written.is_ok()
    }

    fn try_to_write(&mut self) -> watchdesk_console::Result<()> {
        let (head, state) = (&mut self.head, &mut self.state);
        while let Some((agent, id, report)) = state.reports.last() {
            self.console.inbox.take_report(agent, id, report)?;
            state.reports.pop();
        }
        if let Some(seen) = &state.seen {
            let tools = seen.iter().map(|(name, &read_only)| SeenTool { name: name.clone(), read_only }).collect();
            self.console.settings.add_seen(SeenServer { name: self.server.clone(), tools })?;
            state.seen = None;
        }
        if state.is_behind {
            if head.ended_at.is_none() {
                head.status = state.parked.values().copied().max().unwrap_or(Status::Running);
            }
            // Each snapshot must beat the one before it, whatever the clock does.
            let next = head.updated_at.map(|last| Timestamp::from_micros(last.micros() + 1));
            head.updated_at = next.max(Some(Timestamp::now()));
            let mut steps: Vec<_> = state.unwritten.values().cloned().collect();
            steps.sort_by_key(|step| step.started_at);
            let recorded = self.connection.record(Execution { steps, ..head.clone() });
            // Steps that are refused would be refused again, and keep the run's end from being written.
            if matches!(recorded, Ok(()) | Err(Error::Invalid(_))) {
                (state.unwritten, state.unwritten_bytes) = Default::default();
            }
            recorded?;
            state.is_behind = false;
        }
        Ok(())
    }
}
