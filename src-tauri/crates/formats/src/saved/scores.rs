//! The scores that a tool has added to a trace.
//!
//! They become evaluation log records. So they also join a step that came as OTLP, whichever is first, and do not
//! make the span that was judged look like an evaluator's.

use std::collections::HashSet;

use serde_json::Value;

use super::{Entry, Spans, supply, top};
use crate::otlp::logs::Record;
use crate::otlp::span::Attributes;

#[derive(Default)]
pub struct Score {
    /// Empty for one of the whole trace.
    pub span_id: Vec<u8>,
    pub name: String,
    /// A number, a boolean, or a word that stands for the label.
    pub value: Value,
    pub label: Value,
    pub explanation: Value,
    pub nanos: u64,
}

impl Spans {
    /// Gives each score to the span that it names, or else to the [`top`] one.
    pub(super) fn add_scores(&mut self, entries: &[Entry], scores: impl IntoIterator<Item = Score>) {
        let Some(top) = top(entries).map(|index| &entries[index].span) else { return };
        let known: HashSet<_> = entries.iter().map(|entry| &entry.span.span_id).collect();
        for Score { span_id, name, value, label, explanation, nanos } in scores {
            let (value, label) = if value.is_string() && label.is_null() { (label, value) } else { (value, label) };
            if name.is_empty() || (value.is_null() && label.is_null()) {
                continue;
            }
            let mut attributes = Attributes::default();
            supply(&mut attributes, "gen_ai.evaluation.name", name.into());
            supply(&mut attributes, "gen_ai.evaluation.score.value", value);
            supply(&mut attributes, "gen_ai.evaluation.score.label", label);
            supply(&mut attributes, "gen_ai.evaluation.explanation", explanation);
            self.scores.push(Record {
                trace_id: top.trace_id.clone(),
                span_id: if known.contains(&span_id) { span_id } else { top.span_id.clone() },
                name: "gen_ai.evaluation.result".to_owned(),
                nanos,
                attributes,
                ..Record::default()
            });
        }
    }
}
