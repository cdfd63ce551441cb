//! Stores and indexes once what the steps of one execution repeat, such as the history in each model call.
//!
//! A large input, or large attributes, are cut between items into chunks. Each distinct chunk is a part of its own,
//! and goes when its last user does. In the step it leaves `"⟨#N⟩"`, where N is its distance from the chunk before,
//! so that a long list of them compresses to nearly nothing. No marked text holds `⟨#`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use serde::Serialize;
use sha2::{Digest, Sha256};
use watchdesk_model::folded::{self, Child};

use crate::parts::{self, FIRST_CHUNK, SLOT_BITS};
use crate::{Reader, Result, Writer};

const REFERENCE: (&str, &str) = ("\"\u{FDD0}#", "\u{FDD1}\"");
/// In an object, the reference is a key with this value.
const NO_VALUE: &str = ":null";
const SHARED_FIELDS: [&str; 2] = ["input", "attributes"];
/// A chunk ends with the item that takes it past this.
const CHUNK_BYTES: usize = 2 << 10;
/// Repeats that are smaller than this meet in a pack, and compress there.
const LARGE_BYTES: usize = 6 << 10;

fn first_chunk(of: i64) -> i64 {
    parts::head_of(of >> SLOT_BITS) + FIRST_CHUNK
}

/// Each chunk that the line of `part` refers to, with the place of the reference.
pub fn references(part: i64, line: &str) -> impl Iterator<Item = (i64, Range<usize>)> {
    let (mut chunk, (open, close)) = (first_chunk(part), REFERENCE);
    // Nearly every line has none, and `contains` is much the faster search.
    let line = if parts::is_head(part) || !line.contains(open) { "" } else { line };
    line.match_indices(open).filter_map(move |(start, _)| {
        let (distance, rest) = line[start + open.len()..].split_once(close)?;
        chunk += distance.parse::<i64>().ok()?;
        Some((chunk, start..line.len() - rest.strip_prefix(NO_VALUE).unwrap_or(rest).len()))
    })
}

/// Whether some of a value that was read from a line stands in a chunk.
pub fn has_reference(value: &impl Serialize) -> bool {
    serde_json::to_string(value).is_ok_and(|json| json.contains(REFERENCE.0))
}

pub fn digest(json: &str) -> Vec<u8> {
    Sha256::digest(json)[..16].to_vec()
}

fn is_large(json: &str) -> bool {
    json.len() > LARGE_BYTES && json.starts_with(['[', '{'])
}

/// Where the values of an array, or of an object's wanted keys, stand in its JSON, in order.
fn values(json: &str, wanted: Option<&'static [&str]>) -> impl Iterator<Item = Range<usize>> {
    let is_wanted = move |child: &Child| wanted.is_none_or(|keys| keys.contains(&child.name(0).as_str()));
    folded::children(json).filter(is_wanted).map(|child| {
        let start = child.json.as_ptr().addr() - json.as_ptr().addr();
        start..start + child.json.len()
    })
}

/// Writes the line of one step.
struct Cutter<'a> {
    writer: &'a Writer<'a>,
    line: String,
    previous: i64,
}

impl Cutter<'_> {
    /// Recursion is safe here: every reader enforces the nesting limit.
    fn container(&mut self, json: &str) -> Result<()> {
        // The items from `waiting` to `next` are not written yet. Each comes with the comma or bracket after it.
        let (mut waiting, mut next) = (1, 1);
        self.line += &json[..1];
        for value in values(json, None) {
            let (item, is_large) = (next, is_large(&json[value.clone()]));
            next = value.end + 1;
            if is_large {
                self.items(json, waiting..item)?;
                self.line += &json[item..value.start];
                self.container(&json[value.clone()])?;
                self.line += &json[value.end..next];
                waiting = next;
            } else if next - waiting >= CHUNK_BYTES {
                self.items(json, waiting..next)?;
                waiting = next;
            }
        }
        self.items(json, waiting..next)
    }

    fn items(&mut self, json: &str, items: Range<usize>) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let (inside, after) = json[items.clone()].split_at(items.len() - 1);
        let chunk = [&json[..1], inside, &json[json.len() - 1..]].concat();
        match self.writer.chunk(self.previous >> SLOT_BITS, chunk)? {
            Some(chunk) => {
                let ((open, close), value) = (REFERENCE, if json.starts_with('{') { NO_VALUE } else { "" });
                self.line += &format!("{open}{}{close}{value}", chunk - self.previous);
                self.previous = chunk;
            }
            None => self.line += inside,
        }
        self.line += after;
        Ok(())
    }
}

impl Reader<'_> {
    /// The whole JSON of a part.
    pub(crate) fn with_chunks<'a>(&self, part: i64, line: &'a str) -> Result<Cow<'a, str>> {
        let (mut json, mut from) = (String::new(), 0);
        for (chunk, place) in references(part, line) {
            let chunk = self.required_line(chunk)?;
            json += &line[from..place.start];
            json += chunk.get(1..chunk.len() - 1).unwrap_or_default();
            from = place.end;
        }
        Ok(if from == 0 { line.into() } else { (json + &line[from..]).into() })
    }
}

impl Writer<'_> {
    /// The line for a part's whole JSON. The caller stores it and holds its chunks, unless it is stored already.
    pub(crate) fn without_chunks(&self, part: i64, json: String) -> Result<String> {
        if parts::is_head(part) || !is_large(&json) {
            return Ok(json);
        }
        let (mut cutter, mut from) = (Cutter { writer: self, line: String::new(), previous: first_chunk(part) }, 0);
        for field in values(&json, Some(&SHARED_FIELDS)) {
            if is_large(&json[field.clone()]) {
                cutter.line += &json[from..field.start];
                from = field.end;
                cutter.container(&json[field])?;
            }
        }
        Ok(cutter.line + &json[from..])
    }

    /// Finds or adds it. `None` if the execution has no slot left.
    fn chunk(&self, key: i64, json: String) -> Result<Option<i64>> {
        let digest = &digest(&json);
        let sql = format!("SELECT part FROM passages WHERE part >> {SLOT_BITS} = ?1 AND digest = ?2");
        if let Some(known) = self.first(&sql, (key, digest), |row| row.get(0))? {
            // A new step must not rest on a chunk that is lost.
            let is_unread = self.packs.sound_chunks.borrow_mut().insert(known);
            if is_unread && self.line(known)?.is_none() {
                self.suspect(known);
                self.forget_terms(known)?;
                self.add_line(known, json)?;
            }
            return Ok(Some(known));
        }
        let (head, last) = parts::range_of(key);
        let sql = "SELECT part + 1 FROM passages WHERE part BETWEEN ?1 AND ?2 ORDER BY part DESC LIMIT 1";
        let part = self.first(sql, (head, last), |row| row.get(0))?.unwrap_or(first_chunk(head));
        if part > last {
            return Ok(None);
        }
        self.run("INSERT INTO passages VALUES (?1, ?2, 0)", (part, digest))?;
        self.add_line(part, json)?;
        self.packs.sound_chunks.borrow_mut().insert(part);
        Ok(Some(part))
    }

    pub(crate) fn hold_chunks(&self, part: i64, line: &str) -> Result<()> {
        let hold = |(chunk, _)| self.run("UPDATE passages SET users = users + 1 WHERE part = ?1", [chunk]).map(drop);
        references(part, line).try_for_each(hold)
    }

    /// A step that was lost could not release its chunks. All of the execution's steps must be readable again.
    pub(crate) fn recount_chunks(&self, key: i64) -> Result<()> {
        let (range, mut users) = (parts::range_of(key), HashMap::<i64, i64>::new());
        let sql = "SELECT part, users FROM passages WHERE part BETWEEN ?1 AND ?2";
        let counted = self.all(sql, range, |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?)))?;
        if counted.is_empty() {
            return Ok(());
        }
        for part in self.all("SELECT part FROM steps WHERE part BETWEEN ?1 AND ?2", range, |row| row.get(0))? {
            references(part, &self.required_line(part)?).for_each(|(chunk, _)| *users.entry(chunk).or_default() += 1);
        }
        for (chunk, before) in counted {
            let now = users.get(&chunk).copied().unwrap_or(0);
            if now == 0 {
                self.run("DELETE FROM passages WHERE part = ?1", [chunk])?;
                self.delete_part(chunk)?;
            } else if now != before {
                self.run("UPDATE passages SET users = ?2 WHERE part = ?1", (chunk, now))?;
            }
        }
        Ok(())
    }

    pub(crate) fn release_chunks(&self, part: i64, line: &str) -> Result<()> {
        for (chunk, _) in references(part, line) {
            if self.run("UPDATE passages SET users = users - 1 WHERE part = ?1 AND users > 1", [chunk])? == 0 {
                self.run("DELETE FROM passages WHERE part = ?1", [chunk])?;
                self.delete_part(chunk)?;
            }
        }
        Ok(())
    }
}
