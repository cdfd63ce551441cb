//! Reads what waits for a person, and sends one decision.

use serde_json::Value;
use watchdesk_formats::own::scalar;
use watchdesk_model::request::{Ask, Decision, Verb, Verdict};

use super::Result;
use super::caller::tool_failed;
use super::source::Reading;
use crate::http::Failed;
use crate::mapped::reading::{Waiting, protection_of};
use crate::mapped::syntax::{Requests, Values};
use crate::{Delivery, NO_RUN, SourceRequests, Unread};

pub fn of_run(run: &str) -> Values {
    if run == NO_RUN { Values::default() } else { Values::default().with("execution", run) }
}

impl Reading {
    async fn listed_requests(&self, requests: &Requests, values: &Values) -> Result<Vec<Waiting>> {
        let items = self.caller.all(&self.mapping.words, &requests.listing, values).await?;
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let protection = protection_of(&self.mapping, requests, &values.record);
        Ok(items.into_iter().map(|item| Waiting::new(&self.mapping, requests, &protection, item)).collect())
    }

    /// Those in the lists that cover the whole source.
    pub async fn all_waiting(&self) -> Result<Vec<Waiting>> {
        let mut all = Vec::new();
        for requests in self.mapping.requests.iter().filter(|one| !one.is_per_run()) {
            all.extend(self.listed_requests(requests, &Values::default()).await?);
        }
        *self.asking.lock() = Some(all.iter().filter_map(Waiting::run).collect());
        Ok(all)
    }

    /// Those that name no run, or one that the source does not give. They would otherwise be in no inbox.
    pub async fn source_requests(&self) -> Result<SourceRequests> {
        let (mut source_requests, mut unread, mut found) = (Vec::new(), Vec::new(), self.found.lock().clone());
        let all = self.all_waiting().await?;
        found.retain(|run| all.iter().any(|one| one.run().as_ref() == Some(run)));
        for one in all {
            match one.run() {
                Some(run) if found.contains(&run) => {}
                Some(run) => match self.record(&run).await {
                    Ok(Some(_)) => drop(found.insert(run)),
                    Ok(None) => source_requests.push(one),
                    // A failure says neither, so the next pass asks again.
                    Err(error) => unread.push(Unread { keys: one.ask.key, error }),
                },
                None => source_requests.push(one),
            }
        }
        *self.found.lock() = found;
        Ok(SourceRequests { asks: self.remember(NO_RUN, source_requests), unread })
    }

    pub async fn waiting_in(&self, run: &str, record: &Value, is_finished: bool) -> Result<Vec<Waiting>> {
        let mut waiting = Vec::new();
        for requests in self.mapping.requests.iter().filter(|one| one.is_per_run()) {
            if requests.listing.call.is_none() || !is_finished {
                waiting.extend(self.listed_requests(requests, &of_run(run).within(record)).await?);
            }
        }
        // A first sync must not read the whole list again for every run that ended long ago.
        let asked_nothing = self.asking.lock().as_ref().is_some_and(|runs| !runs.contains(run));
        if !(is_finished && asked_nothing) {
            waiting.extend(self.all_waiting().await?.into_iter().filter(|one| one.run().as_deref() == Some(run)));
        }
        // A route that ignores its filter must not lend this run another's requests.
        waiting.retain(|one| one.run().is_none_or(|own| own == run));
        Ok(waiting)
    }

    /// Keeps a re-read for the decision that follows it.
    pub fn remember(&self, run: &str, waiting: Vec<Waiting>) -> Vec<Ask> {
        let asks = waiting.iter().map(|one| one.ask.clone()).collect();
        *self.reread.lock() = (run.to_owned(), waiting);
        asks
    }

    pub async fn send(&self, run: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed> {
        let (reread_run, waiting) = self.reread.lock().clone();
        let Some(Waiting { item, .. }) = waiting.into_iter().find(|one| reread_run == run && one.ask == *ask) else {
            return Err(Failed::no_effect("The request was not read again just before."));
        };
        let requests = self.mapping.requests.iter().filter(|one| one.kind == ask.kind);
        let declared = content(ask, decision).and_then(|(verb, name, value)| {
            Some((requests.flat_map(|one| &one.deciding).find(|one| one.verb == verb)?, name, value))
        });
        let Some((deciding, name, value)) = declared else {
            return Err(Failed::no_effect("The mapping declares no call for this decision."));
        };
        let named = item.text("execution");
        let run = named.as_deref().unwrap_or(run);
        let values = of_run(run).with("id", item.fields["id"].clone()).with("decision_id", decision_id);
        let call = &deciding.call;
        if call.uses("execution") && run == NO_RUN {
            return Err(Failed::no_effect(format!(
                "`{}` needs {{execution}}, and this request names no run.",
                call.label
            )));
        }
        match self.caller.act(call, &values.with(name, value).within(&item.record), false).await? {
            answer if deciding.refused.as_ref().is_some_and(|refused| refused.holds(&answer.value)) => {
                Err(Failed::no_effect(format!("The answer to `{}` says that it was refused.", call.label)))
            }
            answer if answer.is_error => Err(Failed::Unknown(tool_failed(call))),
            answer if deciding.taken.holds(&answer.value) => Ok(()),
            _ => Err(Failed::unknown(format!("The answer to `{}` does not say that it was taken.", call.label))),
        }
    }

    /// That a request has left the list proves nothing: someone else may have decided it.
    pub async fn delivery(&self, run: &str, key: &str, decision_id: &str) -> Result<Delivery> {
        let declared = Waiting::parts(key).and_then(|(kind, id)| {
            Some((self.mapping.requests.iter().find(|one| one.kind == kind)?.outcome.as_ref()?, id))
        });
        let Some(((call, pointer), id)) = declared else { return Ok(Delivery::NotFound) };
        let answer = self.caller.find(call, &of_run(run).with("id", id), None).await?.unwrap_or_default();
        Ok(match pointer.first(&answer).and_then(scalar).filter(|found| !found.is_empty()) {
            Some(found) if found.eq_ignore_ascii_case(decision_id) => Delivery::Arrived,
            Some(_) => Delivery::Overtaken,
            None => Delivery::NotFound,
        })
    }
}

/// The decision's verb, and the placeholder that carries what was decided.
fn content(ask: &Ask, decision: &Decision) -> Option<(Verb, &'static str, Value)> {
    match decision {
        Decision::Verdicts(verdicts) => match (&verdicts[..], &ask.calls[..]) {
            ([Verdict::Approve], [call]) => Some((Verb::Approve, "arguments", call.arguments.clone())),
            ([Verdict::Edit(arguments)], [_]) => Some((Verb::Edit, "arguments", arguments.clone())),
            ([Verdict::Reject(reason)], [_]) => Some((Verb::Reject, "reason", reason.as_str().into())),
            _ => None,
        },
        Decision::Answer(answer) => Some((Verb::Answer, "answer", answer.clone())),
        Decision::Decline => Some((Verb::Decline, "answer", Value::Null)),
        Decision::Accept | Decision::Cancel | Decision::Skip => None,
    }
}
