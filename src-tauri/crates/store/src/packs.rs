//! Neighbouring parts share one compressed row, a pack, with a line of JSON for each.
//!
//! A pack is one zstd frame and never spans executions, so removing text from the file means rewriting only its pack.
//! One that fails its checksum reads as empty, and goes when a part in its place is written.

use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::parts::{self, FIRST_CHUNK};
use crate::{Error, Reader, Result, Writer};

/// Enough text to compress well, and little enough to rewrite for one more step.
const PACK_BYTES: usize = 32 << 10;
/// A part that is absent is an empty line.
const WIDEST_GAP: usize = 64;
/// From this size on, another thread compresses a pack while the writer goes on.
const WORTH_A_THREAD: usize = 4 << 10;
const MOST_BEING_COMPRESSED: usize = 16;

/// Not the shared pool, where the write lock would wait for another sender's masking.
static COMPRESSOR: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).build().ok());

type Body = Receiver<Result<Vec<u8>>>;

pub struct Pack {
    /// From its first part up to the next pack.
    ids: Range<i64>,
    lines: Vec<String>,
    bytes: usize,
    changed: bool,
    has_checksum: bool,
    is_damaged: bool,
}

#[derive(Default)]
pub struct OpenPacks {
    /// Those that a transaction used last: one of steps, and one of the chunks that those refer to.
    last_used: RefCell<[Option<Pack>; 2]>,
    /// Rows that are missing from the table until their bodies come, oldest first.
    being_compressed: RefCell<VecDeque<(i64, Body)>>,
    /// The chunks that it has written, or found readable.
    pub sound_chunks: RefCell<HashSet<i64>>,
}

impl Pack {
    fn empty(ids: Range<i64>) -> Self {
        Self { ids, lines: Vec::new(), bytes: 0, changed: false, has_checksum: true, is_damaged: false }
    }

    fn index(&self, part: i64) -> usize {
        (part - self.ids.start) as usize
    }

    fn has_room(&self, part: i64, json: &str) -> bool {
        let index = self.index(part);
        index < self.lines.len()
            || index == 0
            || (index <= self.lines.len() + WIDEST_GAP && self.bytes + json.len() <= PACK_BYTES)
    }

    fn set(&mut self, part: i64, json: String) {
        let index = self.index(part);
        self.lines.resize(self.lines.len().max(index + 1), String::new());
        self.bytes = self.bytes - self.lines[index].len() + json.len();
        (self.lines[index], self.changed) = (json, true);
    }

    /// The text of its rows by id: several, if parts that were replaced have outgrown one.
    fn rows(&self) -> Vec<(i64, String)> {
        let limit = if self.bytes > 2 * PACK_BYTES { PACK_BYTES } else { usize::MAX };
        let (mut rows, mut previous) = (Vec::<(i64, String)>::new(), 0);
        for (part, line) in (self.ids.start..).zip(&self.lines).filter(|(_, line)| !line.is_empty()) {
            match rows.last_mut().filter(|(_, text)| text.len() + line.len() <= limit) {
                Some((_, text)) => {
                    text.extend((previous..part).map(|_| '\n'));
                    text.push_str(line);
                }
                None => rows.push((part, line.clone())),
            }
            previous = part;
        }
        rows
    }
}

/// The frame's own checksum covers neither its header nor its place, and one flipped bit switches it off.
pub fn checksum(id: i64, body: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&id.to_le_bytes());
    hasher.update(body);
    hasher.finalize()
}

/// The lines of a pack. The first is the part with the row's id.
pub fn lines(id: i64, body: &[u8], stored_checksum: Option<i64>) -> Result<Vec<String>> {
    if stored_checksum.is_some_and(|stored| stored != i64::from(checksum(id, body))) {
        return Err(Error::DamagedRecord);
    }
    let text = String::from_utf8(parts::decompress(body)?).map_err(|_| Error::DamagedRecord)?;
    // A large part is alone in its pack, and is not copied.
    Ok(if text.contains('\n') { text.split('\n').map(str::to_owned).collect() } else { vec![text] })
}

/// The ids of either an execution's steps or its chunks, which share no pack.
fn region_of(part: i64) -> Range<i64> {
    let start = part & !(FIRST_CHUNK - 1);
    start..start + FIRST_CHUNK
}

impl Reader<'_> {
    /// A part's JSON as it is stored, with references in place of its chunks. `None` also if it is lost.
    pub(crate) fn line(&self, part: i64) -> Result<Option<String>> {
        self.with_pack(part, |pack| Ok(pack.lines.get(pack.index(part)).filter(|line| !line.is_empty()).cloned()))
    }

    pub(crate) fn has_checksum(&self, part: i64) -> Result<bool> {
        self.with_pack(part, |pack| Ok(pack.has_checksum))
    }

    fn with_pack<T>(&self, part: i64, work: impl FnOnce(&mut Pack) -> Result<T>) -> Result<T> {
        let open = &mut self.packs.last_used.borrow_mut()[usize::from(parts::is_chunk(part))];
        if let Some(other) = open.take_if(|pack| !pack.ids.contains(&part)) {
            self.store_pack(&other)?;
        }
        match open {
            Some(pack) => work(pack),
            None => work(open.insert(self.load_pack(part)?)),
        }
    }

    fn load_pack(&self, part: i64) -> Result<Pack> {
        let region = region_of(part);
        if self.packs.being_compressed.borrow().iter().any(|(id, _)| region.contains(id)) {
            self.insert_compressed(0)?;
        }
        let sql = "SELECT id FROM parts WHERE id > ?1 AND id < ?2 ORDER BY id LIMIT 1";
        let end = self.first(sql, (part, region.end), |row| row.get(0))?.unwrap_or(region.end);
        let sql = "SELECT id, body, checksum FROM parts WHERE id BETWEEN ?1 AND ?2 ORDER BY id DESC LIMIT 1";
        let found =
            self.first(sql, (region.start, part), |row| Ok((row.get(0)?, row.get::<_, Vec<u8>>(1)?, row.get(2)?)))?;
        let Some((first, body, checksum)) = found else { return Ok(Pack::empty(region.start..end)) };
        let Ok(lines) = lines(first, &body, checksum) else {
            self.suspect(first);
            return Ok(Pack { is_damaged: true, ..Pack::empty(first..end) });
        };
        let bytes = lines.iter().map(String::len).sum();
        Ok(Pack { bytes, lines, has_checksum: checksum.is_some(), ..Pack::empty(first..end) })
    }

    /// Only a [`Writer`] changes a pack, but any read in its transaction may be the one that closes it.
    fn store_pack(&self, pack: &Pack) -> Result<()> {
        if pack.changed {
            self.sql.prepare_cached("DELETE FROM parts WHERE id = ?1")?.execute([pack.ids.start])?;
            pack.rows().into_iter().try_for_each(|(id, text)| self.store_row(id, text))?;
        }
        Ok(())
    }

    fn store_row(&self, id: i64, text: String) -> Result<()> {
        let Some(thread) = (text.len() >= WORTH_A_THREAD).then(|| COMPRESSOR.as_ref()).flatten() else {
            return self.insert_row(id, parts::compress(text.as_bytes())?);
        };
        let (done, body) = mpsc::channel();
        thread.spawn(move || drop(done.send(parts::compress(text.as_bytes()))));
        self.packs.being_compressed.borrow_mut().push_back((id, body));
        self.insert_compressed(MOST_BEING_COMPRESSED)
    }

    /// Waits for the oldest bodies and inserts them, until only `leaving` are outstanding.
    fn insert_compressed(&self, leaving: usize) -> Result<()> {
        let mut rows = self.packs.being_compressed.borrow_mut();
        let due = rows.len().saturating_sub(leaving);
        rows.drain(..due).try_for_each(|(id, body)| self.insert_row(id, body.recv().map_err(std::io::Error::other)??))
    }

    fn insert_row(&self, id: i64, body: Vec<u8>) -> Result<()> {
        let values = (id, &body, checksum(id, &body));
        Ok(self.sql.prepare_cached("INSERT INTO parts VALUES (?1, ?2, ?3)")?.execute(values).map(drop)?)
    }
}

impl Writer<'_> {
    /// An empty line removes the part.
    pub(crate) fn set_line(&self, part: i64, json: String) -> Result<()> {
        self.with_pack(part, |pack| {
            pack.changed |= pack.is_damaged;
            if !pack.has_room(part, &json) {
                self.store_pack(pack)?;
                *pack = Pack::empty(part..pack.ids.end);
            }
            pack.set(part, json);
            Ok(())
        })
    }

    /// Must come before the commit, and before any SQL that reads or removes packs.
    pub(crate) fn close_packs(&self) -> Result<()> {
        self.packs.last_used.take().iter().flatten().try_for_each(|pack| self.store_pack(pack))?;
        self.insert_compressed(0)
    }
}
