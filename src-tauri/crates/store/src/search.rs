//! The full-text index, which is filled behind the writer in large batches.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use hashbrown::HashTable;
use rayon::prelude::*;
use serde_json::Value;
use watchdesk_model::fields::{Role, Visitor};
use watchdesk_model::search;

use crate::{Error, Reader, Result, Writer, packs, parts};

/// Starts the terms that are found by prefix. No word holds it.
const NAME: char = '§';
/// Starts the terms that only the search for copies finds. No word holds it either.
const UNLISTED: char = '¶';
const NAME_FIELDS: [&str; 6] = ["id", "agent", "subject", "conversation_id", "parent_id", "root_id"];
/// A batch is held in memory.
const BATCH_PARTS: i64 = 6000;
const BATCH_BYTES: usize = 10 << 20;
/// Longer than other chores' turns, since each makes a segment that must be merged. Its commit takes as long again.
const INDEX_TURN: Duration = Duration::from_millis(250);
/// The most bytes of one part's terms that are added in one go.
pub(crate) const SLICE_BYTES: usize = 512 << 10;
/// Deleting a term rewrites a leaf, so a part with more distinct ones leaves the index in turns.
const MOST_DELETED: usize = 10_000;

/// The index stores the gaps between row ids, and parts' ids lie far apart. So it numbers the first parts of all
/// executions closely, which halves its size, and the others from [`FAR`] on.
const NEAR_BITS: u32 = 4;
const FAR: i64 = 1 << 62;

pub fn row_of(part: i64) -> i64 {
    let key = part >> parts::SLOT_BITS;
    let slot = part - parts::head_of(key);
    if slot >> NEAR_BITS == 0 { (key << NEAR_BITS) | slot } else { FAR + part }
}

fn part_of(row: i64) -> i64 {
    if row >= FAR { row - FAR } else { parts::head_of(row >> NEAR_BITS) + (row & ((1 << NEAR_BITS) - 1)) }
}

/// How a search finds a text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    Words,
    /// One of the execution's names.
    Name,
    /// It repeats on every step, and would drown a user's search. It can hold a copy all the same.
    Unlisted,
}

/// Hands over each searchable stretch of a part.
struct Texts<F> {
    is_head: bool,
    each: F,
}

impl<F: FnMut(&str, Listing)> Visitor for Texts<F> {
    fn text(&mut self, path: &[String], role: Role, text: &mut String) {
        let field = path.first().map_or("", String::as_str);
        let is_noise =
            (role == Role::Key && field == "attributes") || (!self.is_head && matches!(field, "span" | "parent_id"));
        let listing = if is_noise {
            Listing::Unlisted
        } else if self.is_head && NAME_FIELDS.contains(&field) {
            Listing::Name
        } else {
            Listing::Words
        };
        search::searchable(text).for_each(|text| (self.each)(&text, listing));
    }

    fn value(&mut self, _: &[String], value: &mut Value) -> bool {
        if let Value::Number(number) = value {
            (self.each)(number.as_str(), Listing::Words);
        }
        true
    }
}

fn each_text(part: i64, line: &str, each: impl FnMut(&str, Listing)) -> Result<()> {
    parts::parse_any(part, line)?.visit(&mut Texts { is_head: parts::is_head(part), each });
    Ok(())
}

/// With repeats, which the index drops faster than a set would.
pub(crate) fn terms(part: i64, line: &str) -> Result<String> {
    let mut terms = String::with_capacity(line.len());
    each_text(part, line, |text, listing| {
        let unlisted = (listing == Listing::Unlisted).then_some(UNLISTED);
        search::terms(text, |term| {
            terms.extend((listing == Listing::Name).then_some(NAME).or(unlisted));
            terms.push_str(term);
            terms.push(' ');
        });
        search::terms_for_copies(text, |term| {
            terms.extend(unlisted);
            terms.extend([term, " "]);
        });
    })?;
    Ok(terms)
}

/// As the index's tokenizer cuts them.
pub(crate) fn tokens(terms: &str) -> impl Iterator<Item = &str> {
    terms.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric()).filter(|token| !token.is_empty())
}

fn distinct(terms: &str) -> impl Iterator<Item = &str> {
    let mut seen = HashSet::new();
    tokens(terms).filter(move |token| seen.insert(*token))
}

/// No two slices may share a term: deleting one that a row has twice would leave the older.
pub(crate) fn fit_for_slicing(mut terms: String) -> String {
    if terms.len() <= SLICE_BYTES {
        return terms;
    }
    terms.make_ascii_lowercase();
    // A set of places takes a third of what a set of strings would, and there may be millions.
    let (mut kept, mut places, hasher) =
        (String::with_capacity(terms.len()), HashTable::<u32>::new(), RandomState::new());
    for token in tokens(&terms) {
        let (hash, at) =
            (hasher.hash_one(token), |place: &u32| tokens(&kept[*place as usize..]).next().unwrap_or_default());
        if places.find(hash, |place| at(place) == token).is_none() {
            places.insert_unique(hash, kept.len() as u32, |place| hasher.hash_one(at(place)));
            kept.extend([token, " "]);
        }
    }
    kept
}

/// Cuts between terms.
pub(crate) fn slices(mut terms: &str, bytes: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let space = terms.bytes().skip(bytes).position(|byte| byte == b' ');
        let (slice, rest) = terms.split_at(space.map_or(terms.len(), |at| bytes + at + 1));
        terms = rest;
        (!slice.is_empty()).then_some(slice)
    })
}

/// One damaged part must not hold up all later ones in a queue.
pub fn unless_damaged<T>(part: i64, outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error @ (Error::Damaged(_) | Error::DamagedRecord)) => {
            tracing::error!(part, %error, "a damaged part is passed over");
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// Parts that wait for the index, split into terms while no lock was held.
pub struct IndexBatch(Vec<Waiting>);

impl IndexBatch {
    /// Whether senders would notice its turn at the write lock.
    pub fn is_large(&self) -> bool {
        let bytes: usize = self.0.iter().flat_map(|one| &one.terms).map(String::len).sum();
        self.0.len() as i64 > BATCH_PARTS / 16 || bytes > BATCH_BYTES / 16
    }
}

struct Waiting {
    part: i64,
    stamp: i64,
    terms: Option<String>,
}

/// A search for one word or phrase.
pub struct Search {
    /// For `MATCH`.
    pub expression: String,
    /// The index knows no positions, so several words are checked against the part with [`part_has`].
    pub phrase: Option<String>,
}

impl Search {
    /// `None` if the text has no words.
    pub fn of(text: &str) -> Option<Self> {
        let mut terms = Vec::new();
        search::terms(text, |term| terms.push(term.to_owned()));
        let all =
            |prefix: &str| terms.iter().map(|term| format!("\"{prefix}{term}\"")).collect::<Vec<_>>().join(" AND ");
        let expression = format!("({}) OR ({} *)", all(""), all(&NAME.to_string()));
        (!terms.is_empty()).then(|| Self { expression, phrase: (terms.len() > 1).then(|| search::spaced(text)) })
    }
}

/// For `MATCH`: the steps and chunks that have all these terms, wherever they stand.
pub(crate) fn anywhere(terms: &[String]) -> String {
    let all = |prefix: &str| terms.iter().map(|term| format!("\"{prefix}{term}\"")).collect::<Vec<_>>().join(" AND ");
    format!("({}) OR ({})", all(""), all(&UNLISTED.to_string()))
}

/// Whether one of `hits`, in the pack that starts at `first`, holds the phrase. The pack is opened only for a hit.
pub fn pack_has(
    first: i64,
    body: &[u8],
    checksum: Option<i64>,
    hits: impl Iterator<Item = i64>,
    phrase: &str,
) -> Result<bool> {
    let mut hits = hits.peekable();
    let lines = if hits.peek().is_some() { packs::lines(first, body, checksum)? } else { Vec::new() };
    for part in hits {
        if let Some(line) = lines.get((part - first) as usize).filter(|line| !line.is_empty())
            && part_has(part, line, phrase)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn part_has(part: i64, line: &str, phrase: &str) -> Result<bool> {
    let mut found = false;
    each_text(part, line, |text, listing| {
        let phrase = if listing == Listing::Name { phrase.trim_end() } else { phrase };
        found = found || (listing != Listing::Unlisted && search::spaced(text).contains(phrase));
    })?;
    Ok(found)
}

impl Reader<'_> {
    /// The parts that match, in ascending order: of one execution, or of all.
    pub(crate) fn matching_parts(&self, expression: &str, key: Option<i64>) -> Result<Vec<i64>> {
        let of_one = |(first, last)| [(row_of(first), row_of(first + (1 << NEAR_BITS) - 1)), (FAR + first, FAR + last)];
        let sql = "SELECT rowid FROM search WHERE search MATCH ?1 AND rowid BETWEEN ?2 AND ?3";
        let mut found = Vec::new();
        for (from, to) in key.map_or(vec![(0, i64::MAX)], |key| of_one(parts::range_of(key)).into()) {
            found.extend(self.all(sql, (expression, from, to), |row| row.get(0).map(part_of))?);
        }
        found.sort();
        Ok(found)
    }

    /// After an upgrade, a run that is yet to be queued counts as one.
    pub fn unindexed(&self) -> Result<u64> {
        let unqueued = self.first_indexed_part()? >> parts::SLOT_BITS;
        Ok(self.number("SELECT count(*) FROM unindexed", [])? + unqueued.unsigned_abs())
    }

    /// As far as the number of waiting parts tells.
    pub fn has_large_index_batch(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM unindexed LIMIT 1 OFFSET ?1", [BATCH_PARTS / 16])
    }

    /// `None` if no part waits. With `only_current`, what is about to be masked again waits for that.
    pub fn next_index_batch(&self, only_current: bool) -> Result<Option<IndexBatch>> {
        // The deletion of a part's old terms would take its new ones along.
        let sql = "SELECT part, stamp FROM unindexed WHERE part >= ?2 AND part NOT IN (SELECT part FROM stale_terms)
                   ORDER BY part LIMIT ?1";
        let first = if only_current { self.first_current_part()? } else { 0 }.max(self.first_indexed_part()?);
        let (mut lines, mut bytes) = (Vec::new(), 0);
        for (part, stamp) in self.all(sql, [BATCH_PARTS, first], |row| Ok((row.get(0)?, row.get(1)?)))? {
            let line = unless_damaged(part, self.required_line(part))?;
            bytes += line.as_ref().map_or(0, String::len);
            lines.push((part, stamp, line));
            if bytes > BATCH_BYTES {
                break;
            }
        }
        let split = |(part, stamp, line): (i64, i64, Option<String>)| {
            let terms = line.map_or(Ok(None), |line| unless_damaged(part, terms(part, &line)))?;
            Ok(Waiting { part, stamp, terms: terms.map(fit_for_slicing) })
        };
        let mut batch = lines.into_par_iter().map(split).collect::<Result<Vec<_>>>()?;
        // The index writes a segment whenever the ids go backwards.
        batch.sort_by_key(|one| row_of(one.part));
        Ok((!batch.is_empty()).then_some(IndexBatch(batch)))
    }
}

impl Writer<'_> {
    /// One turn at those of its parts that still wait, and have not changed since they were read. Whether more may be left.
    pub fn index(&self, batch: &IndexBatch) -> Result<bool> {
        let began = Instant::now();
        self.touch()?;
        for Waiting { part, stamp, terms } in &batch.0 {
            let terms = terms.as_deref().unwrap_or_default();
            let Some(slice) = self.take_slice(*part, *stamp, terms)? else { continue };
            self.add_terms(*part, slice)?;
            if slice.len() < terms.len() || began.elapsed() > INDEX_TURN {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next of a waiting part's terms, which count as indexed from now on.
    fn take_slice<'t>(&self, part: i64, stamp: i64, terms: &'t str) -> Result<Option<&'t str>> {
        let mut slice = terms;
        if terms.len() > SLICE_BYTES {
            let sql = "SELECT done FROM unindexed WHERE part = ?1 AND stamp = ?2";
            let Some(done) = self.first(sql, (part, stamp), |row| row.get::<_, u32>(0))? else { return Ok(None) };
            let rest = terms.get(done as usize..).unwrap_or_default();
            slice = slices(rest, SLICE_BYTES).next().unwrap_or_default();
            if slice.len() < rest.len() {
                self.run("UPDATE unindexed SET done = done + ?2 WHERE part = ?1", (part, slice.len() as i64))?;
                return Ok(Some(slice));
            }
        }
        let waited = self.run("DELETE FROM unindexed WHERE part = ?1 AND stamp = ?2", (part, stamp))? > 0;
        Ok(waited.then_some(slice))
    }

    fn add_terms(&self, part: i64, terms: &str) -> Result<()> {
        self.run("INSERT INTO search (rowid, terms) VALUES (?1, ?2)", (row_of(part), terms)).map(drop)
    }

    /// Indexes a waiting part ahead of its turn. The index has none of it yet.
    pub(crate) fn index_now(&self, part: i64, line: &str) -> Result<()> {
        self.run("DELETE FROM unindexed WHERE part = ?1", [part])?;
        self.add_terms(part, &terms(part, line)?)
    }

    pub(crate) fn queue_for_index(&self, part: i64) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO unindexed SELECT ?1, random(), 0 WHERE ?1 NOT IN lost_terms";
        self.run(sql, [part]).map(drop)
    }

    /// Takes a part out of the queue. Whether it was there, and the index has none of it.
    pub(crate) fn cancel_indexing(&self, part: i64) -> Result<bool> {
        if self.run("DELETE FROM unindexed WHERE part = ?1 AND NOT done", [part])? > 0 {
            return Ok(true);
        }
        self.run("DELETE FROM unindexed WHERE part = ?1", [part]).map(|_| false)
    }

    /// Takes a part out of the index, or out of the queue for it. `line` is the part as it was indexed.
    pub(crate) fn unindex(&self, part: i64, line: &str) -> Result<()> {
        if self.cancel_indexing(part)?
            || self.exists("SELECT 1 FROM lost_terms WHERE part = ?1", [part])?
            || part < self.first_indexed_part()?
        {
            return Ok(());
        }
        terms(part, line).map_or_else(|_| self.forget_terms(part), |terms| self.delete_terms_soon(part, terms))
    }

    /// At once, unless they are too many for one transaction.
    pub(crate) fn delete_terms_soon(&self, part: i64, terms: String) -> Result<()> {
        if terms.len() > MOST_DELETED && distinct(&terms).nth(MOST_DELETED).is_some() {
            self.delete_terms_later(part, &terms, self.term_bytes()?, true)?;
            return self.note_remnants();
        }
        self.delete_terms(&[(part, terms)])
    }

    /// Takes these terms of these parts out of the index. It does no harm if the index lacks them.
    pub(crate) fn delete_terms(&self, deleted: &[(i64, String)]) -> Result<()> {
        for (part, terms) in deleted {
            self.run("INSERT INTO search (search, rowid, terms) VALUES ('delete', ?1, ?2)", (row_of(*part), terms))?;
        }
        if self.exists("SELECT 1 FROM search_config WHERE k = 'secure-delete' AND v", [])? {
            self.clear_index_keys(deleted.iter().map(|(_, terms)| terms.as_str()))?;
        }
        Ok(())
    }
}
