//! Picks the spans that an SDK's console exporter printed out of a program's output.
//!
//! A span is known by the line of its first field, and ends with a `}` in the column of its `{`.
//! What stands before that column on each line, such as a container's name, is not part of it.

use std::io::{BufRead, BufReader, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;
use watchdesk_model::limits::DOCUMENT_BYTES;

use super::detect::Input;
use super::{Record, Refused};
use crate::json;
use crate::saved::{self, literal};

/// The line after the `{`, in Python, Go and JavaScript. The group is what stands before the span.
static FIRST_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^(|.*\S[ \t])(?: {4}"name": |\t"Name": | {2}resource: \{| {2}traceId: ['"])"#).expect("valid")
});

pub fn is_output(head: &[u8]) -> bool {
    static SPAN: LazyLock<Regex> = LazyLock::new(|| {
        let margin = r"(?:.*\S[ \t])?";
        let python =
            format!(r#"\{{\s*\n{margin} {{4}}"name": .*\n{margin} {{4}}"context": \{{\s*\n.* {{8}}"trace_id": "0x"#);
        let python_on_one_line = r#"^\{"name": "(?:[^"\\\n]|\\.)*", "context": \{"trace_id": "0x"#;
        let go = format!(r#"^{margin}\t"SpanContext": \{{\s*\n"#);
        let javascript = format!(r#"^{margin} {{2}}traceId: ['"][0-9a-f]{{32}}['"],\s*\n"#);
        Regex::new(&format!("(?m-u){python}|{python_on_one_line}|{go}|{javascript}")).expect("valid")
    });
    SPAN.is_match(head)
}

pub(crate) struct Spans<'a> {
    input: Option<BufReader<Input<'a>>>,
    line: Vec<u8>,
    number: u64,
    found: bool,
}

impl<'a> Spans<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Self { input: Some(BufReader::new(input)), line: Vec::new(), number: 0, found: false }
    }

    /// False at the end.
    fn next_line(&mut self) -> Result<bool, Refused> {
        let Some(mut input) = self.input.take() else { return Ok(false) };
        self.line.clear();
        self.number += 1;
        let read = input.by_ref().take(DOCUMENT_BYTES as u64 + 1).read_until(b'\n', &mut self.line);
        let has_more = read.map_err(|error| Refused::unreadable(&error).at(self.number))? > 0;
        self.input = has_more.then_some(input);
        Ok(has_more)
    }

    fn next_span(&mut self) -> Result<Option<Record>, Refused> {
        while self.next_line()? {
            let margin = FIRST_FIELD.captures(&self.line).map(|found| found[1].len());
            let (line, text) = match margin {
                Some(margin) => (self.number - 1, self.block(margin)?),
                None if self.line.starts_with(br#"{"name": "#) => (self.number, std::mem::take(&mut self.line)),
                None => continue,
            };
            match parse(&text) {
                Ok(value) if saved::fits(&value) => return Ok(Some(Record { line, bytes: text.len(), value })),
                Err(cause) if names_trace(&text) => return Err(Refused::because(cause).at(line)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// From the present line to the closing brace, or to where the next span begins.
    fn block(&mut self, margin: usize) -> Result<Vec<u8>, Refused> {
        let (start, mut text) = (self.number - 1, b"{\n".to_vec());
        loop {
            match self.line.get(margin..).unwrap_or_default() {
                [b'}', ..] => {
                    text.push(b'}');
                    return Ok(text);
                }
                inside @ [b' ' | b'\t', ..] => text.extend(inside),
                _ if self.line.trim_ascii_end().ends_with(b"{") => return Ok(text),
                // Another thread's output.
                _ => {}
            }
            if text.len() > DOCUMENT_BYTES {
                return Err(Refused::too_many_bytes().at(start));
            }
            if !self.next_line()? {
                return Ok(text);
            }
        }
    }
}

impl Iterator for Spans<'_> {
    type Item = Result<Record, Refused>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_span().transpose();
        let is_first = !std::mem::replace(&mut self.found, true);
        next.or_else(|| {
            is_first.then(|| Err(Refused::because("this seems to be a program's output, with no whole span")))
        })
    }
}

/// Python writes `NaN` into its JSON, which the other parser takes.
fn parse(text: &[u8]) -> Result<Value, String> {
    match json::parse(text) {
        Ok(value) => Ok(value),
        Err(json::JsonError::Encoding) => Err(json::JsonError::Encoding.to_string()),
        Err(_) => str::from_utf8(text)
            .ok()
            .and_then(literal::parse)
            .ok_or_else(|| "this span is cut short, or other output was printed into it".to_owned()),
    }
}

fn names_trace(text: &[u8]) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?i-u)trace_?id"?:"#).expect("valid"));
    KEY.is_match(text)
}
