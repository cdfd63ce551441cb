//! What a document holds past the memory of one turn waits here as compressed JSON. So all of it is read and checked
//! before any is stored, and yet only one turn's worth is parsed at a time.

use std::collections::HashMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use watchdesk_model::limits::TURN_WEIGHT;
use watchdesk_model::{Diagnostic, Execution, Step, weight};

use crate::documents::Refused;

#[derive(Debug, Default)]
pub struct Packed {
    traces: Vec<Vec<u8>>,
    /// The last turn of each trace that has more than one.
    last_turns: HashMap<String, usize>,
    steps: Vec<Vec<u8>>,
}

impl Packed {
    pub fn is_empty(&self) -> bool {
        self.traces.is_empty() && self.steps.is_empty()
    }

    /// The spans that came before those of the document's executions, turn by turn. A trace that goes on says so.
    pub fn traces(&self) -> impl Iterator<Item = Result<Vec<Execution>, Refused>> {
        self.traces.iter().enumerate().map(|(at, turn)| {
            let mut traces: Vec<Execution> = unpack(turn)?;
            for trace in traces.iter_mut().filter(|trace| self.last_turns.get(&trace.id) > Some(&at)) {
                trace.diagnostics.push(Diagnostic::partly_stored());
            }
            Ok(traces)
        })
    }

    /// How many turns the steps of the document's one execution take, if they are here. It then has none itself.
    pub fn turns_of_steps(&self) -> usize {
        self.steps.len()
    }

    pub fn steps(&self) -> impl Iterator<Item = Result<Vec<Step>, Refused>> {
        self.steps.iter().map(|turn| unpack(turn))
    }

    /// Notes that the next turn has spans of a trace that an earlier one has too.
    pub(crate) fn go_on(&mut self, trace_id: &str) {
        self.last_turns.insert(trace_id.to_owned(), self.traces.len());
    }

    pub(crate) fn add_traces(&mut self, traces: &[Execution]) {
        self.traces.push(compress(json_of(&traces).as_bytes()));
    }

    /// From the JSON of each step.
    pub(crate) fn of_steps(steps: Vec<Box<str>>) -> Self {
        let (mut rest, mut turns) = (steps.into_iter().peekable(), Vec::new());
        while rest.peek().is_some() {
            let (mut list, mut taken) = (String::new(), 0);
            while let Some(step) = rest.next_if(|_| taken <= TURN_WEIGHT) {
                taken += size_of::<Step>() + step.len() + weight::of_text(&step) / 2;
                list.push(if list.is_empty() { '[' } else { ',' });
                list += &step;
            }
            turns.push(compress((list + "]").as_bytes()));
        }
        Self { steps: turns, ..Self::default() }
    }
}

pub(crate) fn json_of(value: &impl Serialize) -> Box<str> {
    serde_json::to_string(value).expect("steps and executions are JSON").as_str().into()
}

fn compress(json: &[u8]) -> Vec<u8> {
    zstd::encode_all(json, 1).expect("memory can be read and written")
}

fn unpack<T: DeserializeOwned>(turn: &[u8]) -> Result<T, Refused> {
    let unreadable = || Refused::because("a part of the document could not be read again");
    let json = zstd::decode_all(turn).map_err(|_| unreadable())?;
    let mut reader = serde_json::Deserializer::from_slice(&json);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|_| unreadable())
}
