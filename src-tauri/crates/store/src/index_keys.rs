//! Removes what FTS5 keeps of a term after its `secure-delete` has taken it out of the index's leaves.
//!
//! The key that leads to a leaf is the start of the term that once came first on it. And a merge that is under way keeps
//! the keys of the leaves that it has moved, and the last leaves of a segment that it has used up. The formats are
//! described at the top of SQLite's `fts5_index.c`.

use crate::{Error, Reader, Result, Writer, search};

const STRUCTURE: i64 = 10;
/// A row of `search_data` has its segment above these bits, and a leaf's number below.
const SEGMENT_SHIFT: u32 = 37;
/// Every term of the main index starts with it.
const MAIN_INDEX: u8 = b'0';

struct Segment {
    id: i64,
    /// 0 once a merge has used it up.
    first_leaf: i64,
}

/// Takes a number off the front.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let last = bytes.iter().take(8).position(|byte| byte & 0x80 == 0)?;
    Some(bytes.split_off(..=last)?.iter().fold(0, |number, byte| (number << 7) | usize::from(byte & 0x7F)))
}

fn segments(structure: &[u8]) -> Option<Vec<Segment>> {
    let (mut rest, mut segments) = (structure.get(4..)?, Vec::new());
    let mut next = || varint(&mut rest).map(|number| number as i64);
    let (levels, _segments, _writes) = (next()?, next()?, next()?);
    for _ in 0..levels {
        let (_merging, count) = (next()?, next()?);
        for _ in 0..count {
            let (id, first_leaf, _last_leaf) = (next()?, next()?, next()?);
            segments.push(Segment { id, first_leaf });
        }
    }
    Some(segments)
}

fn first_term(leaf: &[u8]) -> Option<&[u8]> {
    let footer = u16::from_be_bytes([*leaf.get(2)?, *leaf.get(3)?]);
    let mut term = leaf.get(varint(&mut leaf.get(usize::from(footer)..)?)?..)?;
    let length = varint(&mut term)?;
    term.get(..length)
}

/// As the index's tokenizer reads them, in ascending order.
fn sorted_terms<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Vec<u8>> {
    let term = |word: &str| [MAIN_INDEX].into_iter().chain(word.bytes().map(|b| b.to_ascii_lowercase())).collect();
    let mut terms: Vec<_> = texts.flat_map(search::tokens).map(term).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

impl Reader<'_> {
    fn index_block(&self, id: i64) -> Result<Vec<u8>> {
        Ok(self.first("SELECT block FROM search_data WHERE id = ?1", [id], |row| row.get(0))?.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// Must follow the deletion of these terms from the index.
    pub(crate) fn clear_index_keys<'a>(&self, deleted: impl Iterator<Item = &'a str>) -> Result<()> {
        self.run("INSERT INTO search (search) VALUES ('flush')", [])?;
        let unreadable = || Error::Damaged("the search index is unreadable".to_owned());
        let terms = sorted_terms(deleted);
        for segment in segments(&self.index_block(STRUCTURE)?).ok_or_else(unreadable)? {
            self.drop_merged(&segment)?;
            self.renew_keys(segment.id, &terms)?;
        }
        Ok(())
    }

    /// What the merge would drop when it ends.
    fn drop_merged(&self, &Segment { id, first_leaf }: &Segment) -> Result<()> {
        let lowest = "SELECT pgno / 2 FROM search_idx WHERE segid = ?1 ORDER BY term LIMIT 1";
        if first_leaf == 0 {
            let rows = [id << SEGMENT_SHIFT, (id + 1) << SEGMENT_SHIFT];
            self.run("DELETE FROM search_data WHERE id >= ?1 AND id < ?2", rows)?;
            self.run("DELETE FROM search_idx WHERE segid = ?1", [id])?;
        } else if first_leaf > 1 && self.number(lowest, [id])? < first_leaf.unsigned_abs() {
            self.run("DELETE FROM search_idx WHERE segid = ?1 AND pgno / 2 < ?2", [id, first_leaf])?;
        }
        Ok(())
    }

    /// Makes each key that one of `terms` starts with the start of its leaf's first term again.
    fn renew_keys(&self, segment: i64, mut terms: &[Vec<u8>]) -> Result<()> {
        let sql = "SELECT term, pgno / 2 FROM search_idx WHERE segid = ?1 AND term <= ?2 ORDER BY term DESC LIMIT 1";
        while let Some(last) = terms.last() {
            let read = |row: &rusqlite::Row| Ok((row.get_ref(0)?.as_bytes()?.to_vec(), row.get::<_, i64>(1)?));
            let Some((key, leaf)) = self.first(sql, (segment, last), read)? else { break };
            let (before, on_leaf) = terms.split_at(terms.partition_point(|term| *term < key));
            terms = before;
            if key.is_empty() || !on_leaf.first().is_some_and(|term| term.starts_with(&key)) {
                continue;
            }
            // FTS5 itself drops the key of a leaf that has no term left.
            let leaf = self.index_block((segment << SEGMENT_SHIFT) + leaf)?;
            if let Some(first) = first_term(&leaf).filter(|first| !first.starts_with(&key)) {
                let shared = first.iter().zip(&key).take_while(|(ours, theirs)| ours == theirs).count();
                let renewed = first.get(..=shared).unwrap_or(first);
                self.run("UPDATE search_idx SET term = ?3 WHERE segid = ?1 AND term = ?2", (segment, &key, renewed))?;
            }
        }
        Ok(())
    }
}
