//! Bare base64, as images, audio and documents are sent. What looks like personal data inside it is chance.

use std::ops::Range;

use watchdesk_model::Class;

use super::Hit;

const SHORTEST: usize = 100;
/// A shorter line ends wrapped base64.
const SHORTEST_LINE: usize = 60;

fn in_alphabet(b: u8) -> bool {
    b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'-' | b'_')
}

/// Words that plus signs, dashes or slashes join have fewer capitals, or more such signs.
pub fn is_encoded(run: &str) -> bool {
    let count = |wanted: fn(&u8) -> bool| run.bytes().filter(wanted).count();
    let joins =
        || run.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_alphanumeric() && !pair[1].is_ascii_alphanumeric());
    run.len() >= SHORTEST && count(u8::is_ascii_uppercase) * 4 >= run.len() && joins().count() * 11 <= run.len()
}

fn runs(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut runs, mut start) = (text.as_bytes(), Vec::new(), 0);
    while start < bytes.len() {
        let (mut end, mut line) = (start, start);
        loop {
            let length = bytes[line..].iter().take_while(|b| in_alphabet(**b)).count();
            end = if length > 0 { line + length } else { end };
            let breaks = ["\n", "\r\n", "\\n", "\\r\\n"].into_iter().filter(|_| length >= SHORTEST_LINE);
            let Some(wrap) = breaks.into_iter().find(|wrap| bytes[end..].starts_with(wrap.as_bytes())) else { break };
            line = end + wrap.len();
        }
        if end - start >= SHORTEST && is_encoded(&text[start..end]) {
            runs.push(start..end);
        }
        start = end + 1;
    }
    runs
}

/// Drops the hits that lie inside base64, but for those that chance cannot explain.
pub fn spare(text: &str, hits: &mut Vec<Hit>) {
    let may_be_chance = |hit: &Hit| {
        let is_unlikely =
            hit.range.len() >= 15 && (hit.class == Class::Secret || hit.value.bytes().all(|b| b.is_ascii_digit()));
        let is_surrounded = text[..hit.range.start].ends_with(|c: char| c != ' ')
            && text[hit.range.end..].starts_with(|c: char| c != ' ');
        !is_unlikely && is_surrounded && !hit.value.contains([' ', '@'])
    };
    if text.len() < SHORTEST || !hits.iter().any(may_be_chance) {
        return;
    }
    let runs = runs(text);
    hits.retain(|hit| {
        let run = runs.get(runs.partition_point(|run| run.end <= hit.range.end));
        !(run.is_some_and(|run| run.start < hit.range.start) && may_be_chance(hit))
    });
}
