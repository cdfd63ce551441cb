//! Masks a value that a stream has cut into pieces: messages, artifacts, text parts or chunk events.
//!
//! The pieces are read as one text. They stay apart, and each one's share of a value becomes the whole value's mask.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::marked::{self, PLAIN_KIND};
use watchdesk_model::{Class, Step};

use super::streams::{Piece, Stream, Streams};
use super::text::Scan;
use super::turns::PastLimit;
use crate::detect::Hit;

/// From this length on, an equal piece elsewhere is the same piece.
const TELLING_PIECE: usize = 8;
const FEWEST_WORDS: usize = 4;

/// The start of a card, an IBAN, a phone number or an e-mail address, at the end of a text.
static CUT_SHORT: LazyLock<Regex> = LazyLock::new(|| {
    let starts = [
        r"\b(?:[3-6][0-9]|2[2-7])[0-9]{2}(?:[ -][0-9]{4}){1,2}(?:[ -][0-9]{1,4})?",
        r"\b[A-Z]{2}[0-9]{2}(?: [A-Z0-9]{4}){1,7}(?: [A-Z0-9]{1,4})?",
        r"\+[0-9][0-9 ]{4,14}",
        r"[A-Za-z0-9._+-]{1,64}@(?:[A-Za-z][A-Za-z0-9.-]{0,64})?",
    ];
    Regex::new(&format!("({})[ -]?$", starts.join("|"))).expect("it is valid")
});

/// A range of marked text, and the mark that takes its place.
type Edit = (Range<usize>, String);

/// The clear ends of neighbouring pieces, as one text.
#[derive(Default)]
struct Joined {
    text: String,
    /// Each with where it starts in `text`.
    pieces: Vec<(usize, Piece)>,
}

impl Joined {
    fn of(pieces: &[Piece], glue: &str, strings: &HashMap<usize, String>) -> Self {
        let mut joined = Self::default();
        for piece in pieces {
            joined.text += if joined.pieces.is_empty() { "" } else { glue };
            joined.pieces.push((joined.text.len(), piece.clone()));
            joined.text += piece.text(strings);
        }
        joined
    }

    /// Each piece's share of a range of the text, with the piece.
    fn shares(&self, range: &Range<usize>) -> Vec<(&Piece, Range<usize>)> {
        let first = self.pieces.partition_point(|(start, piece)| start + piece.range.len() <= range.start);
        let touched = self.pieces[first..].iter().take_while(|(start, _)| *start < range.end);
        touched
            .map(|(start, piece)| (piece, range.start.saturating_sub(*start)..piece.range.len().min(range.end - start)))
            .collect()
    }
}

/// By piece, and relative to it.
type Edits = HashMap<Piece, Vec<Edit>>;

/// None once a limit is passed.
fn streams(head: &mut dyn Part, steps: &mut [&mut Step], scan: &mut Scan) -> Streams {
    let most = scan.values.most_places();
    let streams = if scan.values.past_limit.is_none() { Streams::of(head, steps, most) } else { Streams::default() };
    if streams.is_cut {
        scan.values.past_limit = Some(PastLimit::Pieces(most));
        return Streams::default();
    }
    streams
}

pub fn mask(head: &mut dyn Part, steps: &mut [&mut Step], scan: &mut Scan) {
    let (streams, mut edits) = (streams(head, steps, scan), Edits::new());
    let strings = &streams.strings;
    for stream in streams.all.values().filter(|stream| stream.pieces.len() > 1) {
        let is_by_word = is_by_word(stream, strings);
        for run in runs(stream, strings).iter().filter(|run| run.len() > 1) {
            // A sender that cuts between words may drop the spaces.
            let may_lack_spaces = run.iter().map(|piece| piece.text(strings)).all(|text| text.trim() == text);
            let glues = match (is_by_word, may_lack_spaces) {
                (true, _) => &[" ", ""][..],
                (false, true) => &["", " "],
                (false, false) => &[""],
            };
            for glue in glues {
                let is_as_written = glue.is_empty() || is_by_word;
                let joined = Joined::of(run, glue, strings);
                for hit in scan.hits_in_prose(&joined.text) {
                    let shares = joined.shares(&hit.range);
                    let is_wanted = match shares.len() {
                        // Its piece alone may lack the words that give it away.
                        1 => is_as_written && !stream.is_paragraphs,
                        _ => (is_as_written || hit.kind != "person") && !is_two_values(&hit, &shares, strings, scan),
                    };
                    if is_wanted {
                        add(&mut edits, &shares, strings, || scan.take(&hit));
                    }
                }
            }
        }
    }
    apply(head, steps, &streams, &edits);
}

/// A task can be read, or can fail, when half of a value has been sent. A later reading replaces this mask.
pub fn mask_unfinished(head: &mut dyn Part, steps: &mut [&mut Step], scan: &mut Scan) {
    let (streams, mut edits) = (streams(head, steps, scan), Edits::new());
    let strings = &streams.strings;
    for stream in streams.all.values().filter(|stream| stream.is_speech) {
        let joined = Joined::of(&runs(stream, strings).pop().unwrap_or_default(), "", strings);
        let start = CUT_SHORT.captures(&joined.text).and_then(|found| found.get(1));
        let Some(start) = start.filter(|start| start.len() > TELLING_PIECE) else { continue };
        if scan.hits_in_prose(&joined.text).iter().all(|hit| hit.range.end < start.end()) {
            let (value, kind) = (start.as_str().to_owned(), PLAIN_KIND.to_owned());
            let hit =
                Hit { range: start.range(), value, kind, class: Class::Sensitive, spreads: false, by_rule: false };
            add(&mut edits, &joined.shares(&hit.range), strings, || scan.take(&hit));
        }
    }
    apply(head, steps, &streams, &edits);
}

/// Whether it is a sentence that was sent word by word, without its spaces.
fn is_by_word(stream: &Stream, strings: &HashMap<usize, String>) -> bool {
    stream.pieces.len() >= FEWEST_WORDS && stream.pieces.iter().all(|piece| !piece.text(strings).contains(' '))
}

/// The stretches of a stream that neither a mask nor the start of a new sentence interrupts.
fn runs(stream: &Stream, strings: &HashMap<usize, String>) -> Vec<Vec<Piece>> {
    let mut runs: Vec<Vec<Piece>> = vec![Vec::new()];
    let has_breaks = !is_by_word(stream, strings);
    for piece in &stream.pieces {
        let text = piece.text(strings);
        let part = |range: Range<usize>| Piece {
            string: piece.string,
            range: piece.range.start + range.start..piece.range.start + range.end,
        };
        if runs.last().and_then(|run| run.last()).is_some_and(|last| has_breaks && is_break(last.text(strings), text)) {
            runs.push(Vec::new());
        }
        let first = text.find(marked::OPEN);
        runs.last_mut().into_iter().for_each(|run| run.push(part(0..first.unwrap_or(text.len()))));
        if first.is_some() {
            let last = text.rfind(marked::CLOSE).map_or(text.len(), |at| at + marked::CLOSE.len_utf8());
            runs.push(vec![part(last..text.len())]);
        }
    }
    runs.iter_mut().for_each(|run| run.retain(|piece| !piece.range.is_empty()));
    runs
}

/// Whether `next` plainly starts a text of its own, as one progress message does after another.
fn is_break(last: &str, next: &str) -> bool {
    let word = next.split_whitespace().next().unwrap_or_default();
    let letters = word.trim_end_matches(['.', ',', ':', '!', '?', '…']);
    let is_word =
        next.starts_with(char::is_uppercase) && letters.chars().skip(1).all(|c| c.is_lowercase() || c == '\'');
    // `E.` may end a postcode.
    let is_word = is_word && (letters.len() > 1 || letters == word);
    is_word && letters.len() < next.trim_end().len() && !last.is_empty() && !last.ends_with(char::is_whitespace)
}

/// Whether a hit only comes of putting one whole value beside another, as in a list of addresses.
fn is_two_values(hit: &Hit, shares: &[(&Piece, Range<usize>)], strings: &HashMap<usize, String>, scan: &Scan) -> bool {
    let has_its_own = |(piece, share): &(&Piece, Range<usize>)| {
        let overlaps = |own: &Hit| own.kind == hit.kind && own.range.start < share.end && share.start < own.range.end;
        scan.hits_in_prose(piece.text(strings)).iter().any(overlaps)
    };
    shares.len() == 2 && hit.kind != "person" && hit.kind != "address" && shares.iter().all(has_its_own)
}

/// Nothing is added where an earlier reading has masked some of it.
fn add(
    edits: &mut Edits,
    shares: &[(&Piece, Range<usize>)],
    strings: &HashMap<usize, String>,
    mark: impl FnOnce() -> String,
) {
    let is_taken = |(piece, share): &(&Piece, Range<usize>)| {
        edits.get(*piece).into_iter().flatten().any(|(old, _)| old.start < share.end && share.start < old.end)
    };
    if shares.iter().all(is_taken) {
        return;
    }
    let is_free =
        |one: &&(&Piece, Range<usize>)| !is_taken(one) && !one.0.text(strings)[one.1.clone()].trim().is_empty();
    let (free, mark): (Vec<_>, _) = (shares.iter().filter(is_free).collect(), mark());
    for (piece, share) in free {
        edits.entry((*piece).clone()).or_default().push((share.clone(), mark.clone()));
    }
}

/// A source may repeat a piece in another field, beside other neighbours.
fn by_string(Streams { strings, all, .. }: &Streams, edits: &Edits) -> HashMap<usize, Vec<Edit>> {
    let pieces = all.values().flat_map(|stream| runs(stream, strings)).flatten();
    let mut telling: Vec<_> = edits.iter().filter(|(piece, _)| piece.range.len() >= TELLING_PIECE).collect();
    telling.sort_by_key(|(piece, _)| (piece.string, piece.range.start));
    let by_text: HashMap<_, _> = telling.into_iter().map(|(piece, edits)| (piece.text(strings), edits)).collect();
    let mut all: HashMap<usize, Vec<Edit>> = HashMap::new();
    for piece in pieces {
        let own = edits.get(&piece).or_else(|| by_text.get(piece.text(strings)).copied());
        let moved =
            |(range, mark): &Edit| (piece.range.start + range.start..piece.range.start + range.end, mark.clone());
        all.entry(piece.string).or_default().extend(own.into_iter().flatten().map(moved));
    }
    all
}

fn apply(head: &mut dyn Part, steps: &mut [&mut Step], streams: &Streams, edits: &Edits) {
    if edits.is_empty() {
        return;
    }
    let (mut edits, mut number) = (by_string(streams, edits), 0);
    let mut edit = |_: &[String], role: Role, text: &mut String| {
        number += usize::from(role == Role::Text);
        let Some(mut own) = edits.remove(&number) else { return };
        own.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        // A piece can be in two streams.
        own.dedup_by(|(earlier, _), (later, _)| earlier.end > later.start);
        own.into_iter().for_each(|(range, mark)| text.replace_range(range, &mark));
    };
    head.visit(&mut edit);
    steps.iter_mut().for_each(|step| step.visit(&mut edit));
}
