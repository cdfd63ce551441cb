//! The database's file as pages, for the one thing that SQL cannot do: zeroing the gap in the middle of a page.
//!
//! With `secure_delete`, SQLite overwrites deleted cells and free pages. But when it balances a b-tree it leaves copies
//! of moved cells in the gap, where they outlive their row. SQLite never reads a gap. The layout is that of
//! <https://sqlite.org/fileformat2.html>.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{Read, Result, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

const FILE_HEADER: usize = 100;
const LOG_HEADER: u64 = 32;
const FRAME_HEADER: u64 = 24;
/// The page at this offset is only ever locked.
const LOCK_BYTE: u64 = 1 << 30;

/// Closing any descriptor of the file drops all of this process's SQLite locks on it, so its stores share one.
static OPEN: Mutex<BTreeMap<PathBuf, Weak<Pages>>> = Mutex::new(BTreeMap::new());

/// Must outlive the connections to its file.
pub(crate) struct Pages(Mutex<File>);

pub(crate) fn read_at<const N: usize>(mut file: &File, at: u64) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(at))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

pub(crate) fn write_at(mut file: &File, at: u64, bytes: &[u8]) -> Result<()> {
    file.seek(SeekFrom::Start(at))?;
    file.write_all(bytes)
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, byte| (number << 8) | usize::from(*byte))
}

struct Layout {
    page_bytes: u64,
    /// Without what is reserved at a page's end.
    usable: usize,
    pages: u64,
    has_pointer_maps: bool,
}

impl Layout {
    fn of(file: &File) -> Result<Self> {
        let header: [u8; FILE_HEADER] = read_at(file, 0)?;
        let page_bytes = match number(&header[16..18]) {
            1 => 1 << 16,
            bytes => bytes.max(512),
        };
        Ok(Self {
            page_bytes: page_bytes as u64,
            usable: page_bytes - usize::from(header[20]),
            pages: file.metadata()?.len() / page_bytes as u64,
            has_pointer_maps: number(&header[52..56]) > 0,
        })
    }

    /// The first page holds only the schema, and a pointer map can begin like a b-tree's page.
    fn may_hold_rows(&self, page: u64) -> bool {
        let lock_page = LOCK_BYTE / self.page_bytes + 1;
        let is_due_for_map = |page: u64| self.has_pointer_maps && (page - 2).is_multiple_of(self.usable as u64 / 5 + 1);
        (2..=self.pages).contains(&page)
            && page != lock_page
            && !is_due_for_map(page)
            && !(page == lock_page + 1 && is_due_for_map(lock_page))
    }

    /// `None` unless this is a sound page of a b-tree.
    fn gap(&self, page: &[u8]) -> Option<Range<usize>> {
        let header = match page[0] {
            // An overflow page and a list of free pages begin with a page's number.
            _ if number(&page[..4]) as u64 <= self.pages => return None,
            2 | 5 => 12,
            10 | 13 => 8,
            _ => return None,
        };
        let (first_free, cells, content) = (number(&page[1..3]), number(&page[3..5]), number(&page[5..7]));
        let gap = header + 2 * cells..if content == 0 { self.usable } else { content };
        let is_sound = gap.start <= gap.end
            && gap.end <= self.usable
            && (first_free == 0 || first_free >= gap.end)
            && page[header..gap.start].chunks(2).all(|pointer| number(pointer) >= gap.end);
        is_sound.then_some(gap)
    }
}

impl Pages {
    pub fn of(database: &Path) -> Result<Arc<Self>> {
        let (path, mut open) = (database.canonicalize()?, OPEN.lock());
        open.retain(|_, pages| pages.strong_count() > 0);
        if let Some(pages) = open.get(&path).and_then(Weak::upgrade) {
            return Ok(pages);
        }
        // As SQLite does, it settles for reading a file that it may not write.
        let file = OpenOptions::new().read(true).write(true).open(&path).or_else(|_| File::open(&path))?;
        let pages = Arc::new(Self(Mutex::new(file)));
        open.insert(path, Arc::downgrade(&pages));
        Ok(pages)
    }

    pub fn count(&self) -> Result<u64> {
        Ok(Layout::of(&self.0.lock())?.pages)
    }

    /// The header's counts of changes, pages and free pages, which tell this state of the file from another.
    pub fn stamp(&self) -> Result<[u8; 20]> {
        read_at(&self.0.lock(), 24)
    }

    /// The pages that the first `frames` of the write-ahead log are copies of.
    pub fn named_by(&self, log: &Path, frames: u64) -> Result<BTreeSet<u64>> {
        let (log, frame_bytes) = (File::open(log)?, FRAME_HEADER + Layout::of(&self.0.lock())?.page_bytes);
        let page_of = |frame| read_at(&log, LOG_HEADER + frame * frame_bytes).map(u32::from_be_bytes).map(u64::from);
        (0..frames).map(page_of).collect()
    }

    /// Zeroes the gaps of these pages, durably. The caller sees to it that no checkpoint writes meanwhile.
    pub fn scrub(&self, pages: impl IntoIterator<Item = u64>) -> Result<()> {
        let mut file = self.0.lock();
        let layout = Layout::of(&file)?;
        let (mut bytes, mut has_written) = (vec![0; layout.page_bytes as usize], false);
        let zeros = bytes.clone();
        for page in pages.into_iter().filter(|page| layout.may_hold_rows(*page)) {
            let start = file.seek(SeekFrom::Start((page - 1) * layout.page_bytes))?;
            file.read_exact(&mut bytes)?;
            if let Some(gap) = layout.gap(&bytes).filter(|gap| bytes[gap.clone()] != zeros[gap.clone()]) {
                write_at(&file, start + gap.start as u64, &zeros[gap])?;
                has_written = true;
            }
        }
        if has_written { file.sync_data() } else { Ok(()) }
    }
}
