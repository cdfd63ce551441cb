//! Sends a decision to a fetched source: re-read, commit `sending`, send once, record.

use std::time::{Duration, Instant};

use serde_json::Value;
use watchdesk_model::request::{Ask, RequestState};
use watchdesk_model::{ExecutionId, marked};
use watchdesk_sources::{Delivery, Sent, Source};
use watchdesk_store::{Request, Writer};

use super::arriving::{digest, take_asks};
use super::{conclude, content, drafts, find, gone, scope};
use crate::{Console, Error, Result};

/// A run is busy for a moment after one of its parallel questions is answered.
const WHILE_BUSY: Duration = Duration::from_secs(15);
const BUSY_POLL: Duration = Duration::from_millis(250);
const OVERTAKEN: &str =
    "Someone else's answer reached the source first. This one may have hit a later step: see what the run did next.";

/// The way to one run at its source.
pub(super) struct Reach {
    pub source: Box<dyn Source>,
    pub external_id: String,
    name: String,
}

/// However sending ends, the sweep must then see whatever it left behind.
struct Release<'a>(&'a Console, &'a Request);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.0.in_flight.forget(&self.1.decision_id);
    }
}

impl Console {
    pub(super) async fn reach(&self, run: &ExecutionId) -> Result<Reach> {
        let run = run.clone();
        self.blocking(move |console| {
            let (run, record) = console.0.store.read(|reader| {
                let run = reader.stored(&run)?.ok_or_else(gone)?.summary;
                let record = reader
                    .source(&run.source)?
                    .ok_or_else(|| Error::NotFound("Its source has been removed.".to_owned()))?;
                Ok::<_, Error>((run, record))
            })?;
            let source =
                console.connect(&record.config, record.has_token).map_err(|error| Error::Invalid(error.message))?;
            Ok(Reach { source, external_id: marked::render(&run.external_id).into_owned(), name: record.config.name })
        })
        .await
    }

    /// Stores the run as it is now, and with `asks` also what it waits for. If that fails, sync will.
    pub(super) async fn refresh(&self, run: &Reach, asks: bool) {
        if let Ok(Some(mut fetched)) = run.source.fetch(&run.external_id).await {
            fetched.asks.take_if(|_| !asks);
            let name = run.name.clone();
            let _ = self.blocking(move |console| console.keep_fetched(&name, vec![fetched])).await;
        }
    }

    async fn writing<T: Send + 'static>(
        &self,
        request: &Request,
        work: impl FnOnce(&Self, &Writer, &Request) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let request = request.clone();
        self.blocking(move |console| console.write_requests(|writer| work(console, writer, &request))).await
    }

    async fn end(&self, request: &Request, to: RequestState, note: Option<String>) -> Result<()> {
        self.writing(request, move |_, writer, request| conclude(writer, request, to, note.as_deref()).map(drop)).await
    }

    /// `request` has just been claimed.
    pub(super) async fn send(&self, request: &Request) -> Result<()> {
        let _release = Release(self, request);
        let execution = request.row.execution_id.as_ref().ok_or_else(gone)?;
        let turn = self.0.in_flight.turn(execution);
        let _turn = turn.lock().await;
        let not_sent = |why: String| self.end(request, RequestState::Open, Some(format!("Nothing was sent. {why}")));

        let run = match self.reach(execution).await {
            Ok(run) => run,
            Err(error) => return not_sent(error.to_string()).await,
        };
        let asks = match reread(&run).await {
            Ok(asks) => asks,
            Err(why) => return not_sent(why).await,
        };
        let masker = self.masker()?;
        let Some(clear) =
            asks.iter().find(|ask| digest(&masker.batch(), ask, Value::Null) == request.row.digest).cloned()
        else {
            self.refresh(&run, false).await;
            return self
                .writing(request, move |console, writer, request| console.superseded(writer, request, asks))
                .await;
        };

        let ask = clear.clone();
        let ready = self.writing(request, move |console, writer, request| {
            let decision = console.0.in_flight.decision(request).ok_or_else(gone)?;
            match drafts::finish(&masker, decision, &content(writer, request)?.0, &ask) {
                Ok(decision) if writer.move_request(request, RequestState::Sending, None)? => {
                    Ok(Some((decision, find(writer, &request.row.id)?)))
                }
                Ok(_) => Ok(None),
                Err(why) => conclude(writer, request, RequestState::Open, Some(&why)).map(|_| None),
            }
        });
        // `sending` is on disk before the first byte leaves.
        let Some((decision, sending)) = ready.await? else { return Ok(()) };
        let decision_id = sending.decision_id.clone().unwrap_or_default();
        let sent = run.source.send(&run.external_id, &clear, &decision, &decision_id).await;
        let delivery = match sent {
            Sent::No(_) => None,
            _ => run.source.delivery(&run.external_id, &clear.key, &decision_id).await.ok(),
        };
        let (to, note) = match (sent, delivery) {
            (Sent::No(why), _) => (RequestState::Open, Some(format!("The source did not take it. {why}"))),
            (_, Some(Delivery::Overtaken)) => (RequestState::SettledElsewhere, Some(OVERTAKEN.to_owned())),
            (Sent::Accepted, _) | (_, Some(Delivery::Arrived)) => (RequestState::Delivered, None),
            (Sent::Unknown(why), _) => {
                (RequestState::OutcomeUnknown, Some(format!("It may or may not have arrived. {why}")))
            }
        };
        self.end(&sending, to, note).await?;
        // Only to show the run going on sooner.
        let _ = self.blocking(move |console| console.request_sync(&run.name)).await;
        Ok(())
    }

    /// The re-read no longer has what was shown. The request is settled as sync would settle it, with the decision unsent.
    fn superseded(&self, writer: &Writer, request: &Request, asks: Vec<Ask>) -> Result<()> {
        let execution = request.row.execution_id.as_ref().ok_or_else(gone)?;
        if !writer.move_request(request, RequestState::Open, None)? {
            return Ok(());
        }
        let (masker, rules) = (self.masker()?, self.rules(writer)?);
        take_asks(writer, &mut masker.batch(), &scope(&rules.1, request), execution, asks)?;
        let settled = find(writer, &request.row.id)?;
        let note = format!("Nothing was sent. {}", settled.row.note.as_deref().unwrap_or_default());
        conclude(writer, &settled, settled.row.state, Some(&note))?;
        Ok(settled.replaced_by.as_ref().map_or(Ok(()), |by| writer.set_replacement(&settled, by))?)
    }

    /// Asks the source what became of a decision whose outcome is unknown. Without a sign, it stays unknown.
    pub(super) async fn check_outcome(&self, request: &Request) -> Result<()> {
        let known = request.row.execution_id.as_ref().zip(request.decision_id.as_ref());
        let Some((execution, decision_id)) = known.filter(|_| request.row.state == RequestState::OutcomeUnknown) else {
            return Ok(());
        };
        let Ok(run) = self.reach(execution).await else { return Ok(()) };
        let stored = request.clone();
        let key =
            self.blocking(move |console| console.0.store.read(|reader| Ok(content(reader, &stored)?.0.key))).await?;
        match run.source.delivery(&run.external_id, &marked::render(&key), decision_id).await {
            Ok(Delivery::Arrived) => self.end(request, RequestState::Delivered, None).await,
            Ok(Delivery::Overtaken) => {
                self.end(request, RequestState::SettledElsewhere, Some(OVERTAKEN.to_owned())).await
            }
            Ok(Delivery::NotFound) | Err(_) => Ok(()),
        }
    }
}

async fn reread(run: &Reach) -> std::result::Result<Vec<Ask>, String> {
    let start = Instant::now();
    loop {
        match run.source.asks(&run.external_id).await {
            Ok(Some(asks)) => return Ok(asks),
            Ok(None) if start.elapsed() < WHILE_BUSY => tokio::time::sleep(BUSY_POLL).await,
            Ok(None) => return Err("The run is busy. Decide again when it waits.".to_owned()),
            Err(error) => return Err(format!("The source could not be read again. {}", error.message)),
        }
    }
}
