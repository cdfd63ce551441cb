//! What each run adds to its conversation. Many runs carry the whole history again, and others only their own part.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::{Author, Content, DATA_ROLE, Message, answer, is_empty, read, request};
use crate::lineage::scalar;
use crate::{Execution, marked};

/// The role of a run's request where nothing says who wrote it.
pub const INPUT_ROLE: &str = "input";

/// All the messages that a run holds, history included.
pub fn of_run(head: &Execution) -> Vec<Message> {
    let listed = |payload: &Option<Value>| {
        let all = payload.as_ref().and_then(read).unwrap_or_default();
        all.into_iter().filter(|message| message.role != DATA_ROLE).collect::<Vec<_>>()
    };
    let said = |role: &str, text: String| Message::new(role, vec![Content::Text(text)]);
    let mut messages = listed(&head.messages);
    let mut output = Vec::new();
    if messages.is_empty() {
        (messages, output) = (listed(&head.input), listed(&head.output));
        // A graph's output is its whole state, with the input in it.
        let asked = messages.last().map(|last| Print::of(last).body);
        if output.iter().any(|one| asked.map_or(one.role == "user", |asked| asked == Print::of(one).body)) {
            messages = std::mem::take(&mut output);
        }
    }
    let texts = head.inbound.iter().filter_map(|inbound| inbound["texts"].as_array()).flatten().filter_map(scalar);
    let holds = |message: &Message, text: &str| message.prose().is_some_and(|prose| prose.contains(text.trim()));
    let is_held = |text: &String| messages.iter().any(|message| message.role == "user" && holds(message, text));
    let unheld: Vec<_> = texts.filter(|text| !is_held(text)).collect();
    let at = if messages.iter().any(|message| message.role == "user") { messages.len() } else { 0 };
    let persons = unheld.into_iter().map(|text| Message { author: Some(Author::Person), ..said("user", text) });
    messages.splice(at..at, persons);
    // The input of a run that a reaction set off is the platform's wording of it.
    let is_reaction = head.inbound.as_ref().is_some_and(|inbound| !is_empty(&inbound["reactions"]));
    if messages.is_empty() && !is_reaction {
        messages.extend(head.input.as_ref().and_then(request).map(|text| said(INPUT_ROLE, text)));
    }
    messages.extend(output);
    let conclusion = head.conclusion.clone().or_else(|| head.output.as_ref().and_then(answer));
    let is_said = |text: &String| {
        let mut reply = messages.iter().rev().take_while(|message| message.role != "user");
        reply.any(|message| message.role == "assistant" && holds(message, text))
    };
    let conclusion = conclusion.filter(|text| !text.trim().is_empty() && !is_said(text));
    messages.extend(conclusion.map(|text| said("assistant", text)));
    messages
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Asking,
    Answering,
    System,
    Tool,
}

/// A message, reduced to what recognises it in another run.
#[derive(Debug, Clone, Copy)]
pub struct Print {
    side: Side,
    body: u64,
    id: Option<u64>,
    at: Option<u64>,
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Print {
    pub fn of(message: &Message) -> Self {
        let prose = message.prose();
        let side = match message.role.as_str() {
            "system" => Side::System,
            "tool" => Side::Tool,
            "assistant" if prose.is_none() => Side::Tool,
            "assistant" => Side::Answering,
            _ => Side::Asking,
        };
        // A history often keeps a message's words and drops its reasoning and its calls.
        let body = prose.unwrap_or_else(|| format!("{:?}", message.parts));
        let body = hashed((side, marked::render_with(body.trim(), |mask| mask.fingerprint.clone())));
        Self { side, body, id: message.id.as_ref().map(hashed), at: message.at.as_ref().map(hashed) }
    }

    fn is_spoken(&self) -> bool {
        matches!(self.side, Side::Asking | Side::Answering)
    }

    /// What proves two messages to be one, wherever they stand.
    fn proofs(&self) -> impl Iterator<Item = (u64, u64)> {
        let system = (self.side == Side::System).then_some(0);
        [self.id, self.at, system].into_iter().flatten().map(|mark| (self.body, mark))
    }
}

/// For each message of `run`, whether the runs `before` it, oldest first, hold it already.
pub fn repeats(before: &[Vec<Print>], run: &[Print]) -> Vec<bool> {
    let mut known = Vec::new();
    for earlier in before {
        let repeated = among(&known, earlier);
        known.extend(earlier.iter().zip(repeated).filter(|(_, repeated)| !repeated).map(|(print, _)| *print));
    }
    among(&known, run)
}

fn among(known: &[Print], run: &[Print]) -> Vec<bool> {
    let proofs: HashSet<_> = known.iter().flat_map(Print::proofs).collect();
    let mut repeated: Vec<_> = run.iter().map(|print| print.proofs().any(|proof| proofs.contains(&proof))).collect();
    let aligned = align(known, run);
    if is_history(known, run, &aligned) {
        aligned.iter().for_each(|(index, _)| repeated[*index] = true);
    }
    repeated
}

/// The messages that `known` has in the same order, as pairs of indexes into `run` and `known`.
fn align(known: &[Print], run: &[Print]) -> Vec<(usize, usize)> {
    let mut places: HashMap<u64, Vec<usize>> = HashMap::new();
    known.iter().enumerate().for_each(|(place, print)| places.entry(print.body).or_default().push(place));
    let question = run.iter().rposition(|print| print.side == Side::Asking).unwrap_or(0);
    let (mut aligned, mut from, mut in_step) = (Vec::new(), 0, true);
    for (index, print) in run.iter().enumerate().filter(|(_, print)| print.side != Side::System) {
        // An old message may read differently now, but what follows a new question is new.
        if index >= question && !in_step {
            break;
        }
        let next = places.get(&print.body).and_then(|all| all.get(all.partition_point(|place| *place < from)));
        let found = next.filter(|place| known[**place].at.zip(print.at).is_none_or(|(then, now)| then == now));
        if let Some(place) = found {
            aligned.push((index, *place));
            from = place + 1;
        }
        in_step = if print.is_spoken() { found.is_some() } else { in_step };
    }
    aligned
}

/// People do say the same thing twice, so a lone match, or one exchange that recurs whole, is no history.
fn is_history(known: &[Print], run: &[Print], aligned: &[(usize, usize)]) -> bool {
    let matched = |side| aligned.iter().filter(|(index, _)| run[*index].side == side).count();
    let of_run = |side| run.iter().filter(|print| print.side == side).count();
    let last_spoken = known.iter().rposition(Print::is_spoken);
    let has_exchange = matched(Side::Asking) > 0 && matched(Side::Answering) > 0;
    let goes_on = aligned.iter().any(|(_, place)| Some(*place) == last_spoken);
    let recurs = of_run(Side::Asking) <= 1
        && [Side::Asking, Side::Answering].into_iter().all(|side| matched(side) == of_run(side));
    (has_exchange || goes_on) && !recurs
}
