//! Which strings of an execution may be pieces of one text.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::{Step, StepKind};

/// The keys under which providers and frameworks put the text of a chunk.
const TEXT_KEYS: [&str; 16] = [
    "text",
    "content",
    "delta",
    "deltas",
    "chunk",
    "chunks",
    "token",
    "tokens",
    "completion",
    "response",
    "data",
    "arguments",
    "args",
    "partial_json",
    "thinking",
    "reasoning_content",
];
/// Where a source joins the text parts of a message with blank lines.
const PROSE_FIELDS: [&str; 4] = ["conclusion", "subject", "error", "message"];

static TEXT_IN_JSON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r#""({})" ?: ?"((?:[^"\\]|\\.)*)""#, TEXT_KEYS.join("|"))).expect("it is valid")
});

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Piece {
    /// Strings are counted from 1, in the order of the walk.
    pub string: usize,
    pub range: Range<usize>,
}

impl Piece {
    pub fn text<'a>(&self, strings: &'a HashMap<usize, String>) -> &'a str {
        &strings[&self.string][self.range.clone()]
    }
}

#[derive(Default)]
pub struct Stream {
    pub pieces: Vec<Piece>,
    /// What an agent or a person says, message by message.
    pub is_speech: bool,
    /// The paragraphs of one string.
    pub is_paragraphs: bool,
}

#[derive(Default)]
pub struct Streams {
    pub strings: HashMap<usize, String>,
    pub all: BTreeMap<String, Stream>,
    /// How many more pieces it takes.
    room: usize,
    /// Some were left out for that.
    pub is_cut: bool,
}

fn is_index(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|b| b.is_ascii_digit())
}

/// A step that only records a message or an artifact.
pub fn is_speech(step: &Step) -> bool {
    step.span.is_none()
        && step.input.is_none()
        && matches!(step.kind, StepKind::Agent | StepKind::Human | StepKind::Other)
}

impl Streams {
    pub fn of(head: &mut dyn Part, steps: &mut [&mut Step], most_pieces: usize) -> Self {
        let (mut streams, mut number) = (Self { room: most_pieces, ..Self::default() }, 0);
        let has_speech = steps.iter().any(|step| is_speech(step));
        let (mut speaker, mut turn) = (String::new(), 0);
        head.visit(&mut |path: &[String], role: Role, text: &mut String| {
            if role != Role::Text {
                return;
            }
            number += 1;
            match path {
                [list, _, key] if list == "messages" && key == "role" && *text != speaker => {
                    (speaker, turn) = (text.clone(), turn + 1)
                }
                [list, _, key, rest @ ..]
                    if list == "messages"
                        && key == "content"
                        && rest.iter().all(|key| is_index(key) || key == "text") =>
                {
                    streams.add_speech(format!("messages {turn}"), number, text, has_speech);
                }
                [field, at] if has_speech && is_index(at) && (field == "input" || field == "output") => {
                    streams.add_speech(field.clone(), number, text, false);
                }
                [.., field]
                    if PROSE_FIELDS.contains(&field.as_str()) && (path.len() == 1 || path[0] == "waiting_on") =>
                {
                    streams.add_paragraphs(number, text);
                }
                _ => streams.add_chunk(0, path, number, text),
            }
        });
        let mut was_human = false;
        for (index, step) in (1..).zip(steps) {
            let (is_said, kind) = (is_speech(step), step.kind);
            let is_human = kind == StepKind::Human;
            turn += usize::from(!is_said || is_human != std::mem::replace(&mut was_human, is_human));
            step.visit(&mut |path: &[String], role: Role, text: &mut String| {
                if role != Role::Text {
                    return;
                }
                number += 1;
                if is_said && path[0] == "output" && path.len() <= 2 && path[1..].iter().all(|key| is_index(key)) {
                    // Messages and artifacts may each go on by themselves, or one may go on from the other.
                    streams.add_speech(format!("steps {turn} {kind}"), number, text, !is_human);
                    streams.add_speech(format!("steps {turn}"), number, text, false);
                } else {
                    streams.add_chunk(index, path, number, text);
                }
            });
        }
        streams
    }

    fn add(&mut self, name: String, string: usize, text: &str, range: Range<usize>) -> Option<&mut Stream> {
        self.is_cut |= self.room == 0;
        let stream = (!self.is_cut).then(|| self.all.entry(name).or_default())?;
        // One empty piece says as much as many in a row.
        let repeats_nothing = range.is_empty() && stream.pieces.last().is_some_and(|last| last.range.is_empty());
        if !repeats_nothing {
            self.strings.entry(string).or_insert_with(|| text.to_owned());
            stream.pieces.push(Piece { string, range });
            self.room -= 1;
        }
        Some(stream)
    }

    fn add_speech(&mut self, name: String, string: usize, text: &str, may_go_on: bool) {
        if let Some(stream) = self.add(name, string, text, 0..text.len()) {
            stream.is_speech = may_go_on;
        }
    }

    fn add_paragraphs(&mut self, string: usize, text: &str) {
        let mut start = 0;
        for paragraph in text.split("\n\n") {
            if let Some(stream) = self.add(format!("paragraphs {string}"), string, text, start..start + paragraph.len())
            {
                stream.is_paragraphs = true;
            }
            start += paragraph.len() + 2;
        }
    }

    /// Chunks stand at the same place in the items of a list, or under the same key of JSON in a string.
    fn add_chunk(&mut self, part: usize, path: &[String], string: usize, text: &str) {
        let is_event = path.get(1).is_some_and(|key| key == "otel.events");
        let is_input = path[0] == "input";
        let shape = |from: usize| {
            let keys = path.iter().enumerate().map(|(at, key)| if at >= from && is_index(key) { "*" } else { key });
            format!("{part} {}", keys.collect::<Vec<_>>().join("/"))
        };
        if !is_input
            && ((is_event && text.starts_with(['{', '[']))
                || (text.as_bytes().contains(&b'"') && text.contains("\"delta\"")))
        {
            for found in TEXT_IN_JSON.captures_iter(text) {
                let value = found.get(2).map_or(0..0, |value| value.range());
                self.add(format!("{} {}", shape(0), &found[1]), string, text, value);
            }
            return;
        }
        let Some(list) = path.iter().rposition(|key| is_index(key)) else { return };
        let key = path.iter().rfind(|key| !is_index(key)).and_then(|key| key.rsplit('.').next()).unwrap_or_default();
        if !TEXT_KEYS.contains(&key) {
            return;
        }
        let names_a_stream = |key: &String| ["delta", "chunk", "stream"].iter().any(|word| key.contains(word));
        if is_event || path.iter().any(names_a_stream) || (path[0] == "output" && (key == "text" || path.len() == 3)) {
            self.add(shape(0), string, text, 0..text.len());
        } else if key == "text" {
            // The parts of one message, and not a history's messages.
            self.add(shape(list), string, text, 0..text.len());
        }
    }
}
