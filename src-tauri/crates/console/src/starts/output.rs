//! What a run has said so far. It is in clear only here, and leaves masked.

use serde_json::{Map, Value};
use watchdesk_model::Class;
use watchdesk_model::start::StartRow;
use watchdesk_privacy::Speech;
use watchdesk_sources::starting::NewRun;

use super::Starts;
use crate::Result;
use crate::view::StartOutput;

/// In bytes. All of it is masked again whenever it grows.
const LONGEST: usize = 256 << 10;
const MOST_TOOLS: usize = 200;
const MOST_OUTPUTS: usize = 50;

#[derive(Clone, Default)]
pub struct Transcript {
    input: Option<Value>,
    asked: Option<String>,
    text: String,
    is_cut: bool,
    tools: Vec<String>,
    follows_tool: bool,
    pub protected: Vec<(String, Class)>,
    pub error: Option<String>,
    /// No more text can come. A stream that broke off may have stopped in the middle of a value.
    pub is_whole: bool,
    pub has_ended: bool,
}

impl Transcript {
    pub fn of(start: &NewRun) -> Self {
        let input = start.parameters.clone().map(Value::from);
        let asked = start.message.clone().or_else(|| input.as_ref().map(|input| format!("{input:#}")));
        let mut input = input.or_else(|| asked.clone().map(Value::from));
        if let Some(user) = start.chat_user.clone() {
            // Beside the parameters, so that rules for their paths still fit.
            let mut all = start
                .parameters
                .clone()
                .unwrap_or_else(|| Map::from_iter([("message".to_owned(), asked.clone().into())]));
            all.entry("chat_user").or_insert(user.into());
            input = Some(all.into());
        }
        Self { input, asked, ..Self::default() }
    }

    pub fn say(&mut self, piece: &str) {
        self.is_cut |= self.text.len() + piece.len() > LONGEST;
        if self.is_cut {
            return;
        }
        // Only between sentences: a break inside a value would hide it from the detectors.
        let is_new_sentence = self.text.ends_with(['.', '!', '?']) && piece.starts_with(char::is_uppercase);
        if std::mem::take(&mut self.follows_tool) && is_new_sentence {
            self.text += "\n\n";
        }
        self.text += piece;
    }

    pub fn call(&mut self, tool: String) {
        self.follows_tool = true;
        if self.tools.len() < MOST_TOOLS {
            self.tools.push(tool);
        }
    }

    fn masked(&self, speech: &Speech) -> StartOutput {
        let whole = |text: &String| speech.whole(text);
        StartOutput {
            asked: self.asked.as_ref().map(whole),
            text: if self.is_whole && !self.is_cut { whole(&self.text) } else { speech.so_far(&self.text) },
            result: None,
            is_cut: self.is_cut,
            is_partial: !self.has_ended,
            tools: self.tools.iter().map(whole).collect(),
            error: self.error.as_ref().map(whole),
        }
    }
}

impl Starts {
    pub(super) fn show_output(&self, row: &StartRow, transcript: &Transcript) -> Result<()> {
        let masker = self.keys.masker()?;
        let (rules, held) = self.store.read(|reader| {
            let held = row.execution_id.as_ref().map(|id| reader.held_in(id)).transpose()?;
            self.masking.rules(reader).map(|rules| (rules, held.unwrap_or_default()))
        })?;
        let scope = rules.1.of([&row.source]);
        let output = transcript.masked(&Speech {
            masker: &masker,
            scope: &scope,
            input: transcript.input.as_ref(),
            held: &held,
            protected: &transcript.protected,
        });
        let mut outputs = self.outputs.lock();
        outputs.insert(row.id, output);
        if outputs.len() > MOST_OUTPUTS {
            outputs.pop_first();
        }
        drop(outputs);
        self.events.starts_changed();
        Ok(())
    }
}
