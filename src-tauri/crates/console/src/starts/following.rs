//! Makes the one call, shows what the run says meanwhile, and records how the call ended.

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use watchdesk_model::start::{StartRow, StartState};
use watchdesk_model::{Execution, ExecutionId, Status};
use watchdesk_sources::starting::{Hold, Live, NewRun, Started};
use watchdesk_sources::{Fetched, Source};

use super::output::Transcript;
use super::{Starts, token_key};
use crate::{Lock, Result, Service};

const SHOW_AT_MOST_EVERY: Duration = Duration::from_millis(80);

/// A start in the state `starting`, with its agent's lock.
pub struct Call {
    pub service: Starts,
    pub row: StartRow,
    pub source: Source,
    pub agent: String,
    /// Added to a refusal.
    pub hint: Option<String>,
    pub _lock: Lock,
}

impl Call {
    pub async fn start(self, start: NewRun) {
        let (tell, heard) = unbounded_channel();
        let call = async {
            let watcher = move |live| drop(tell.send(live));
            match self.source.as_start() {
                Ok(source) => source.start(&start, &watcher).await,
                Err(error) => Started::No(error.message),
            }
        };
        let (started, (transcript, began)) = tokio::join!(call, self.listen(heard, Transcript::of(&start)));
        if let Err(error) = self.finish(started, transcript, began).await {
            tracing::warn!(%error, "the outcome of a start could not be recorded");
        }
        let service = self.service.clone();
        drop(self);
        service.events.starts_changed();
    }

    /// Also gives the run's id, if it was told. Nothing that fails here may stop the call.
    async fn listen(
        &self,
        mut heard: UnboundedReceiver<Live>,
        mut transcript: Transcript,
    ) -> (Transcript, Option<String>) {
        let (mut id, mut batch, mut has_called) = (None, Vec::new(), false);
        self.show(None, &transcript).await;
        while heard.recv_many(&mut batch, usize::MAX).await > 0 {
            let mut must_fetch = false;
            for live in batch.drain(..) {
                match live {
                    Live::Began(run) => (id, must_fetch) = (Some(run), true),
                    Live::Protected(value, class) => transcript.protected.push((value, class)),
                    Live::Tool(name) => {
                        transcript.call(name);
                        has_called = true;
                    }
                    Live::Text(piece) => {
                        transcript.say(&piece);
                        // The text may repeat what a tool returned, and only the execution says what of that is protected.
                        must_fetch |= std::mem::take(&mut has_called);
                    }
                }
            }
            if let Some(id) = id.as_deref().filter(|_| must_fetch)
                && let Err(error) = self.track(id).await
            {
                tracing::warn!(%error, "a started run could not be stored");
            }
            self.show(id.as_deref(), &transcript).await;
            tokio::time::sleep(SHOW_AT_MOST_EVERY).await;
        }
        (transcript, id)
    }

    fn row_with(&self, id: Option<&str>) -> StartRow {
        StartRow { execution_id: id.map(|id| ExecutionId::of(&self.row.source, id)), ..self.row.clone() }
    }

    async fn show(&self, id: Option<&str>, transcript: &Transcript) {
        let (row, transcript) = (self.row_with(id), transcript.clone());
        if let Err(error) = self.service.blocking(move |service| service.show_output(&row, &transcript)).await {
            tracing::warn!(%error, "a run's output could not be masked, and is not shown");
        }
    }

    /// Stores the run, and gives its status if it could be read. Sync follows it from then on.
    async fn track(&self, id: &str) -> Result<Option<Status>> {
        let fetched = self.source.fetch(id).await.ok().flatten();
        let status = fetched.as_ref().map(|run| run.execution.status);
        // A source that cannot list its runs would never bring this one up again.
        let stand_in = Execution {
            id: id.to_owned(),
            status: Status::Running,
            agent: Some(self.agent.clone()),
            target: self.row.target.map(|target| target.to_string()),
            ..Execution::default()
        };
        let row = self.row.clone();
        let kept = self.service.blocking(move |service| {
            let own_id = ExecutionId::of(&row.source, &fetched.as_ref().map_or(&stand_in, |run| &run.execution).id);
            let is_new = service.store.read(|reader| reader.stored(&own_id))?.is_none();
            let run = fetched.or(is_new.then_some(Fetched { execution: stand_in, asks: None }));
            service.ingest.keep_fetched(&row.source, run.into_iter().collect())?;
            Ok(service.store.write(|writer| writer.set_start_execution(row.id, &own_id))?)
        });
        kept.await.map(|()| status)
    }

    pub async fn finish(&self, started: Started, mut transcript: Transcript, began: Option<String>) -> Result<()> {
        let (state, id, note) = match started {
            Started::Held(hold) => return self.hold(hold).await,
            Started::Completed(id) => (StartState::Completed, id, None),
            Started::Waiting(id) => (StartState::AwaitingApproval, id, None),
            Started::Running(id) => (StartState::StillRunning, Some(id), None),
            Started::Failed(id, error) => {
                transcript.error = Some(error).filter(|error| !error.is_empty());
                (StartState::Failed, id, None)
            }
            Started::AlreadyRunning => (StartState::AlreadyRunning, None, None),
            Started::No(why) => {
                let hint = self.hint.as_ref().map(|hint| format!(" {hint}"));
                (StartState::NotStarted, None, Some(why + &hint.unwrap_or_default()))
            }
            Started::Unknown(_) if began.is_some() => (StartState::StillRunning, None, None),
            Started::Unknown(why) => (StartState::Unknown, None, Some(why)),
        };
        transcript.is_whole = !matches!(state, StartState::StillRunning | StartState::Unknown);
        transcript.has_ended = !state.follows_its_run();
        let id = id.or(began);
        let status = match &id {
            Some(id) => self.track(id).await?,
            None => None,
        };
        // The run knows better what it waits for, and whether it has ended since.
        let read = status.map(StartState::of).filter(|read| *read != StartState::StillRunning);
        // A stream can end in good order although its run did not.
        let ended_badly = state == StartState::Completed && matches!(status, Some(Status::Failed | Status::Cancelled));
        let state = read.filter(|_| state.follows_its_run() || ended_badly).unwrap_or(state);
        self.show(id.as_deref(), &transcript).await;
        self.record(state, note).await
    }

    /// The token is safe before the start says that it is held.
    async fn hold(&self, Hold { ticket, token }: Hold) -> Result<()> {
        let id = self.row.id;
        let kept = self.service.blocking(move |service| {
            service.secrets.set(&token_key(id), &token)?;
            Ok(service.store.write(|writer| writer.set_start_ticket(id, &ticket))?)
        });
        match kept.await {
            Ok(()) => self.record(StartState::Held, None).await,
            Err(error) => {
                let why = format!("It was held for approval, but its resume token could not be kept: {error}.");
                self.record(StartState::NotStarted, Some(why)).await
            }
        }
    }

    async fn record(&self, state: StartState, note: Option<String>) -> Result<()> {
        let id = self.row.id;
        let write = self.service.blocking(move |service| {
            service.store.write(|writer| {
                let row = StartRow { state: StartState::Starting, ..super::find(writer, id)?.row };
                service.conclude_start(writer, &row, state, note.as_deref())
            })
        });
        write.await.map(|_| self.service.events.starts_changed())
    }
}
