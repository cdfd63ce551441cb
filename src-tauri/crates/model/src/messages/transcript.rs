//! The messages of one run. Many runs carry the whole history again, and others only their own part.

use std::collections::HashMap;

use serde_json::Value;

use super::history::Print;
use super::{Author, Content, DATA_ROLE, Message, answer, is_empty, read, request};
use crate::lineage::scalar;
use crate::{Execution, trace};

/// The role of a run's request where nothing says who wrote it.
pub const INPUT_ROLE: &str = "input";

pub struct RunMessages {
    /// History included.
    pub messages: Vec<Message>,
    /// From this index on, the run is known to have produced them.
    pub own_from: usize,
    /// It stopped to wait for a person, and another run takes its turn up.
    pub is_paused: bool,
}

pub fn of_run(head: &Execution) -> RunMessages {
    let listed = |payload: &Option<Value>| {
        let all = payload.as_ref().and_then(read).unwrap_or_default();
        all.into_iter().filter(|message| message.role != DATA_ROLE).collect::<Vec<_>>()
    };
    let mut messages = listed(&head.messages);
    let mut output = Vec::new();
    if messages.is_empty() {
        (messages, output) = (listed(&head.input), listed(&head.output));
        // A graph's output is its whole state, with the input in it.
        let asked = messages.last().map(|last| Print::of(last).body);
        if output.iter().any(|one| asked.map_or(one.role == "user", |asked| asked == Print::of(one).body)) {
            messages = with_state(messages, std::mem::take(&mut output));
        }
    }
    let unheld = unheld_texts(head, &messages);
    let at = if messages.iter().any(|message| message.role == "user") { messages.len() } else { 0 };
    let persons = unheld.into_iter().map(|text| Message { author: Some(Author::Person), ..said("user", text) });
    messages.splice(at..at, persons);
    // The input of a run that a reaction set off is the platform's wording of it.
    let is_reaction = head.inbound.as_ref().is_some_and(|inbound| !is_empty(&inbound["reactions"]));
    if messages.is_empty() && !is_reaction {
        messages.extend(head.input.as_ref().and_then(request).map(|text| said(INPUT_ROLE, text)));
    }
    let own_from = messages.len();
    messages.extend(output);
    let conclusion = head.conclusion.clone().or_else(|| head.output.as_ref().and_then(answer));
    let is_said = |text: &String| {
        let reply = messages.iter().rev().take_while(|message| message.role != "user");
        let mut prose = reply.filter(|message| message.role == "assistant").filter_map(Message::prose);
        prose.any(|prose| prose.contains(text.trim()))
    };
    let conclusion = conclusion.filter(|text| !text.trim().is_empty() && !is_said(text));
    messages.extend(conclusion.map(|text| said("assistant", text)));
    let is_paused = head.diagnostics.iter().any(|one| one.code.as_deref() == Some(trace::PAUSED));
    RunMessages { messages, own_from, is_paused }
}

fn said(role: &str, text: String) -> Message {
    Message::new(role, vec![Content::Text(text)])
}

/// The state, after whatever the person wrote that the graph has dropped from it.
fn with_state(mut input: Vec<Message>, state: Vec<Message>) -> Vec<Message> {
    let mut held = HashMap::new();
    state.iter().for_each(|message| *held.entry(Print::of(message).body).or_insert(0) += 1);
    input.drain(..input.iter().rposition(|message| message.role != "user").map_or(0, |at| at + 1));
    input.retain(|message| held.get_mut(&Print::of(message).body).filter(|n| **n > 0).map(|n| *n -= 1).is_none());
    input.into_iter().chain(state).collect()
}

/// The inbound texts that the run's latest questions lack. An old "yes" in its history is another message.
fn unheld_texts(head: &Execution, messages: &[Message]) -> Vec<String> {
    let texts = head.inbound.iter().filter_map(|inbound| inbound["texts"].as_array()).flatten().filter_map(scalar);
    let mut texts: Vec<_> = texts.collect();
    let is_asking = |message: &&Message| message.role == "user";
    let last_block = messages.iter().rev().skip_while(|message| !is_asking(message)).take_while(is_asking).count();
    let (mut latest, mut of_persons) = (Vec::new(), 0);
    for (nth, message) in messages.iter().rev().filter(is_asking).enumerate() {
        if nth >= last_block && of_persons >= texts.len() {
            break;
        }
        of_persons += usize::from(!message.from_platform);
        latest.extend(message.prose());
    }
    // Each place holds one text only.
    texts.retain(|text| {
        let holder = latest.iter_mut().rfind(|prose| prose.contains(text.trim()));
        holder.map(|prose| *prose = prose.replacen(text.trim(), "\n", 1)).is_none()
    });
    texts
}
