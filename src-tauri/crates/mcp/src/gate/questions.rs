//! The server's elicitations, as questions in the inbox.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use watchdesk_model::{Status, StepKind};

use super::Gate;
use super::inbox::{self, Look, Ticket};
use super::steps::OpenStep;
use crate::rpc::{Params, Reply, object};

const VISIT_FIRST: i64 = -32042;
/// The console expires a question. The gate gives up by itself only if the console does not say so.
const AFTER_EXPIRY: Duration = Duration::from_secs(2);

pub type Answer<'a> = (Value, Option<Ticket<'a>>);

/// The result for the server. Whatever keeps a person from answering, `needless` included, makes it a cancel.
/// A person's decision comes with its ticket, on which to report what became of it.
///
/// Await it to its end, as [`Ticket::park`] requires.
pub async fn ask<'a>(
    gate: &'a Gate,
    params: &Params,
    parent: Option<&str>,
    needless: &CancellationToken,
) -> Answer<'a> {
    let mut step = OpenStep::begin(&gate.recorder, StepKind::Human, "question", Some(params.clone().into()), parent);
    match decision(gate, params, &mut step, needless).await {
        Ok((mut decision, ticket)) => {
            let action = match decision["decision"].as_str() {
                Some("answer") => "accept",
                Some("decline") => "decline",
                _ => "cancel",
            };
            // The content is kept with its request, whose schema says which fields are secret.
            let mut result = json!({"action": action});
            step.end(&Reply::result(&result));
            if !decision["content"].is_null() {
                result["content"] = decision["content"].take();
            }
            (result, Some(ticket))
        }
        Err(cause) => {
            step.stop(Status::Cancelled, format!("The question was cancelled. {cause}."));
            (json!({"action": "cancel"}), None)
        }
    }
}

async fn decision<'a>(
    gate: &'a Gate,
    params: &Params,
    step: &mut OpenStep<'_>,
    needless: &CancellationToken,
) -> Result<(Value, Ticket<'a>), String> {
    let field = |key| params.get(key).cloned().unwrap_or_default();
    let seconds = gate.options.question_timeout.as_secs_f64().ceil() as u64;
    let form = match field("requestedSchema") {
        _ if field("mode") == "url" => ("url", field("url")),
        Value::Null => ("schema", json!({"type": "object", "properties": {}})),
        schema => ("schema", schema),
    };
    let request = [("kind", "question".into()), ("message", field("message")), form, ("expires_in_s", seconds.into())];
    let mut ticket = Ticket::park(gate, object(request), Vec::new()).await?;
    step.wait(Status::InteropPending);
    let decision = tokio::select! {
        biased;
        () = gate.closing.cancelled() => Err("The connection ended".to_owned()),
        () = needless.cancelled() => Err("The call or the question was given up".to_owned()),
        look = ticket.wait(Instant::now() + Duration::from_secs(seconds) + AFTER_EXPIRY) => match look {
            Look::Decision(decision) => Ok(decision),
            Look::Failed(cause) => Err(cause),
            Look::Gone(state) if state != "expired" => Err(format!("Its request was {state}")),
            Look::Gone(_) | Look::Open => Err(format!("Nobody answered within {seconds} s")),
        },
    };
    match decision {
        Ok(decision) => Ok((decision, ticket)),
        Err(cause) => {
            ticket.give_up(&format!("{cause}."));
            Err(cause)
        }
    }
}

/// Answers a legacy server's request with this id, unless the server cancels it.
pub async fn answer(gate: &Gate, id: &Value, params: &Params, cancelled: &CancellationToken) {
    let (result, ticket) = ask_amid_calls(gate, params, cancelled).await;
    if cancelled.is_cancelled() {
        return ticket.into_iter().for_each(|ticket| ticket.give_up("The server took the question back."));
    }
    gate.serving.end(id);
    let line = Reply::result(&result).line(id);
    let Some(mut ticket) = ticket else { return gate.upstream.link.tell(line) };
    ticket.leave();
    let sent = gate.deliver(line).await;
    inbox::report(gate, [ticket], sent.as_ref().map(|()| None)).await;
}

/// A legacy question does not name its call, so it is taken to be of all that are running.
async fn ask_amid_calls<'a>(gate: &'a Gate, params: &Params, cancelled: &CancellationToken) -> Answer<'a> {
    let calls = gate.pending_calls.running();
    calls.iter().for_each(|call| call.needs_person.cancel());
    let parent = calls.first().filter(|_| calls.len() == 1).map(|call| call.step.clone());
    let abandoned: Vec<_> = calls.into_iter().map(|call| call.abandoned.clone()).collect();
    let needless = cancelled.child_token();
    let watch = async {
        if !join_all(abandoned.iter().map(CancellationToken::cancelled)).await.is_empty() {
            needless.cancel();
        }
        std::future::pending().await
    };
    tokio::select! {
        result = ask(gate, params, parent.as_deref(), &needless) => result,
        never = watch => never,
    }
}

/// A legacy server may fail a call until a page has been visited. The agent gets the error, and a person the page.
pub fn show_required_pages(gate: &Arc<Gate>, reply: &Reply) {
    let Some(error) = reply.is_error.then(|| reply.value()).filter(|error| error["code"] == VISIT_FIRST) else {
        return;
    };
    for page in error["data"]["elicitations"].as_array().into_iter().flatten().filter_map(Value::as_object) {
        let page = page.clone();
        gate.spawn(|gate| async move {
            if let (_, Some(ticket)) = ask(&gate, &page, None, &CancellationToken::new()).await {
                ticket.give_up("The server takes none for this page: the agent has to make its call again.");
            }
        });
    }
}
