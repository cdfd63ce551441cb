//! Starts a task, and follows it by its stream or, for an agent without one, by reading it again.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::task::messages;
use super::wire::{Artifact, Message, Part, Task, content, prose};
use super::{answer, fetched};
use crate::http::Failed;
use crate::starting::{Live, NewRun, STILL_ASKING, Started, Watcher};

const POLL: Duration = Duration::from_millis(400);
/// After this, a task without a stream is left to sync.
const POLL_FOR: Duration = Duration::from_secs(20);
const INEXACT: &str = "A2A carries the numbers in JSON as doubles, and one in these parameters has too many digits to \
    arrive unchanged. Put it in quotes.";

/// Passes on each message and each artifact once.
struct Listener<'a> {
    watcher: Watcher<'a>,
    task: Option<String>,
    has_replied: bool,
    /// How many of the agent's messages are dealt with.
    messages: usize,
    has_artifacts: bool,
    /// The last text, and whether it was a progress message.
    last: Option<(String, bool)>,
}

/// Some agents send each token as a progress message, and a break inside a value would hide it from the detectors.
fn goes_on(last: &str, next: &str) -> bool {
    let is_word =
        next.split_whitespace().next().is_some_and(|word| !word.contains(|c: char| c == '@' || c.is_ascii_digit()));
    let is_sentence = last.ends_with(['.', '!', '?']) || next.trim_end().contains(' ');
    last.ends_with(' ') || !(next.starts_with(char::is_uppercase) && is_word && is_sentence)
}

impl Listener<'_> {
    fn say(&mut self, parts: &[Part], is_progress: bool) {
        let Some(text) = prose(parts) else { return };
        let is_joined = |(last, was_progress): &(String, bool)| is_progress && *was_progress && goes_on(last, &text);
        let gap = if self.last.as_ref().is_none_or(is_joined) { "" } else { "\n\n" };
        (self.watcher)(Live::Text(format!("{gap}{text}")));
        self.last = Some((text, is_progress));
    }

    /// Takes a task, a message, a status update or an artifact update.
    fn hear(&mut self, update: &Value) {
        let id = update["taskId"].as_str().or(update["id"].as_str()).filter(|id| !id.is_empty());
        if let Some(id) = id.filter(|_| self.task.is_none()) {
            self.task = Some(id.to_owned());
            (self.watcher)(Live::Began(id.to_owned()));
        }
        if let Some(message) = Message::deserialize(update).ok().filter(|_| update["parts"].is_array()) {
            // It may be all that the agent answers, and then no task keeps its data.
            self.has_replied = true;
            let data = || content(&message.parts).map(|data| format!("{data:#}"));
            self.say(prose(&message.parts).or_else(data).map(Part::Text).as_slice(), false);
        } else if let Ok(Artifact { parts, .. }) = Artifact::deserialize(&update["artifact"]) {
            self.has_artifacts = true;
            match prose(&parts).filter(|_| update["append"] == true) {
                Some(piece) => (self.watcher)(Live::Text(piece)),
                None => self.say(&parts, false),
            }
        } else if let Ok(task) = Task::deserialize(update) {
            self.read(&task);
        } else if let Ok(message) = Message::deserialize(&update["status"]["message"]) {
            let is_progress = is_at_work(update["status"]["state"].as_str().unwrap_or_default());
            self.messages += 1;
            // Progress must not land between the pieces of an artifact.
            if !(is_progress && self.has_artifacts) {
                self.say(&message.parts, is_progress);
            }
        }
    }

    /// Artifacts may still grow while the task works, so they wait for its end.
    fn read(&mut self, task: &Task) {
        let is_over = !is_at_work(&task.status.state);
        let all: Vec<_> = messages(task).filter(|message| !message.is_callers()).collect();
        let mut new = all.get(self.messages..).unwrap_or_default().to_vec();
        self.messages += new.len();
        let last_word = new.pop_if(|_| is_over && task.status.message.is_some());
        new.iter().for_each(|message| self.say(&message.parts, true));
        if is_over && !std::mem::replace(&mut self.has_artifacts, true) {
            task.artifacts.iter().for_each(|artifact| self.say(&artifact.parts, false));
        }
        last_word.iter().for_each(|message| self.say(&message.parts, false));
    }
}

fn is_at_work(state: &str) -> bool {
    let state = state.to_ascii_lowercase();
    state.ends_with("submitted") || state.ends_with("working")
}

/// An error is an early end.
pub async fn begin(endpoint: &Endpoint, start: &NewRun, watcher: Watcher<'_>) -> Result<Started, Started> {
    let given = start.message.clone().map(Value::from).into_iter().chain(start.parameters.clone().map(Value::from));
    let parts = given.map(|one| answer::part(&one, endpoint.binding)).collect::<Result<_, _>>();
    let parts = parts.map_err(|_| Started::No(INEXACT.to_owned()))?;
    if let Some(context) = &start.conversation
        && endpoint.tasks_in(context).await.map_err(|error| Started::No(error.message))?.iter().any(Task::is_parked)
    {
        return Err(Started::No(STILL_ASKING.to_owned()));
    }
    let message = endpoint.message(&uuid::Uuid::new_v4().to_string(), parts, None, start.conversation.as_deref());
    let mut listener =
        Listener { watcher, task: None, has_replied: false, messages: 0, has_artifacts: false, last: None };
    let sent = match endpoint.streams {
        true => stream(endpoint, message, &mut listener).await,
        false => endpoint.send(message).await.map(|reply| listener.hear(&reply)),
    };
    let Some(id) = listener.task.clone() else {
        // An error that follows the agent's own words no longer means that it refused.
        let has_acted = listener.has_replied || listener.has_artifacts || listener.messages > 0;
        sent.map_err(|failed| if has_acted { Failed::Unknown(failed.cause()) } else { failed })?;
        let silent = || Started::Unknown("The agent's reply is neither a task nor a message.".to_owned());
        return listener.has_replied.then_some(Started::Completed(None)).ok_or_else(silent);
    };
    let began = Instant::now();
    while let Ok(Some(task)) = endpoint.task(&id).await {
        if !endpoint.streams {
            listener.read(&task);
        }
        let run = fetched(&task, None).execution;
        if run.status.is_finished() || run.status.is_parked() || began.elapsed() > POLL_FOR {
            return Ok(Started::of(run));
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(Started::Running(id))
}

async fn stream(endpoint: &Endpoint, message: Value, listener: &mut Listener<'_>) -> Result<(), Failed> {
    let mut events = endpoint.stream(message).await?;
    while let Some(event) = events.next().await.map_err(Failed::Unknown)? {
        let update = endpoint.update(&event)?;
        listener.hear(&update);
        // A server may keep the stream open while its task waits for a person.
        if update["status"]["state"].as_str().is_some_and(|state| state.to_ascii_lowercase().ends_with("required")) {
            break;
        }
    }
    Ok(())
}
