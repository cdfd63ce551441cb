//! What a document holds past the memory of one turn waits here as compressed JSON. So all of it is read and checked
//! before any is stored, and yet only one turn's worth is parsed at a time.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use watchdesk_model::limits::TURN_WEIGHT;
use watchdesk_model::{Diagnostic, Execution, Step, weight};

use crate::documents::Refused;

/// Every span has a copy of its resource, which compresses only if the one before is still in the window.
const WINDOW_BITS: u32 = 22;
const IN_MEMORY: &str = "steps and executions are JSON, and memory can be written";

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
            let mut traces = unpack(turn, |lines| {
                let count = lines.read()?;
                let mut traces = Vec::with_capacity(count);
                for _ in 0..count {
                    let head = lines.read()?;
                    traces.push(Execution { steps: lines.list()?, ..head });
                }
                Ok(traces)
            })?;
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
        self.steps.iter().map(|turn| unpack(turn, Lines::list))
    }

    /// Notes that the next turn has spans of a trace that an earlier one has too.
    pub(crate) fn go_on(&mut self, trace_id: &str) {
        self.last_turns.insert(trace_id.to_owned(), self.traces.len());
    }

    pub(crate) fn add_traces(&mut self, traces: Vec<Execution>) {
        self.traces.push(pack(|out| {
            write_line(out, &traces.len())?;
            for mut trace in traces {
                let steps = std::mem::take(&mut trace.steps);
                write_line(out, &trace)?;
                write_line(out, &steps.len())?;
                steps.iter().try_for_each(|step| write_line(out, step))?;
            }
            Ok(())
        }));
    }

    /// From the JSON of each step.
    pub(crate) fn of_steps(steps: Vec<Box<str>>) -> Self {
        let (mut rest, mut turns) = (steps.as_slice(), Vec::new());
        while !rest.is_empty() {
            let (mut count, mut taken) = (0, 0);
            while let Some(step) = rest.get(count).filter(|_| taken <= TURN_WEIGHT) {
                taken += weight::STEP + step.len() + weight::of_text(step) / 2;
                count += 1;
            }
            turns.push(pack(|out| {
                write_line(out, &count)?;
                rest[..count].iter().try_for_each(|step| writeln!(out, "{step}"))
            }));
            rest = &rest[count..];
        }
        Self { steps: turns, ..Self::default() }
    }
}

pub(crate) fn json_of(value: &impl Serialize) -> Box<str> {
    serde_json::to_string(value).expect(IN_MEMORY).as_str().into()
}

type Packer = BufWriter<zstd::Encoder<'static, Vec<u8>>>;

/// A turn is lines of JSON, so that its text is never in memory as a whole. A list's length comes before its items.
fn pack(write: impl FnOnce(&mut Packer) -> io::Result<()>) -> Vec<u8> {
    let compress = || {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
        encoder.window_log(WINDOW_BITS)?;
        encoder.long_distance_matching(true)?;
        let mut out = BufWriter::new(encoder);
        write(&mut out)?;
        out.into_inner()?.finish()
    };
    compress().expect(IN_MEMORY)
}

fn write_line(out: &mut Packer, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

fn unpack<'a, T>(turn: &'a [u8], read: impl FnOnce(&mut Lines<'a>) -> io::Result<T>) -> Result<T, Refused> {
    let lines = zstd::Decoder::with_buffer(turn).map(|text| Lines { text: BufReader::new(text), line: Vec::new() });
    let outcome = lines.and_then(|mut lines| read(&mut lines));
    outcome.map_err(|_| Refused::because("a part of the document could not be read again"))
}

struct Lines<'a> {
    text: BufReader<zstd::Decoder<'static, &'a [u8]>>,
    line: Vec<u8>,
}

impl Lines<'_> {
    fn read<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        self.line.clear();
        self.text.read_until(b'\n', &mut self.line)?;
        let mut reader = serde_json::Deserializer::from_slice(&self.line);
        reader.disable_recursion_limit();
        Ok(T::deserialize(&mut reader)?)
    }

    fn list(&mut self) -> io::Result<Vec<Step>> {
        let count = self.read()?;
        let mut steps = Vec::with_capacity(count);
        for _ in 0..count {
            steps.push(self.read()?);
        }
        Ok(steps)
    }
}
