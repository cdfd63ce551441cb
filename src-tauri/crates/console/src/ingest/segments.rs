//! The files in which a gate keeps what it has recorded until that is stored.
//!
//! A connection has a series of numbered files, and each is removed once all of it is stored. A file holds records, each
//! after its length. Appending waits for no lock and no disk, and what was appended outlasts the process.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::data_dir::{owner_only, remove_if_there};
use crate::durable::sync_folder;
use crate::{DataDir, Error, Result};

const LENGTH_BYTES: usize = 8;
/// A buffer is used again unless it has grown past this.
const KEPT_BYTES: usize = 1 << 20;

/// The files of one folder whose names start alike.
#[derive(Clone)]
pub(super) struct Segments {
    pub dir: Arc<DataDir>,
    pub folder: &'static str,
    pub prefix: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Segment {
    pub connection: String,
    pub number: u64,
    pub path: PathBuf,
}

/// The end at which a connection writes.
pub(super) struct Appender {
    segments: Segments,
    connection: String,
    number: u64,
    file: Option<(File, PathBuf)>,
    buffer: Vec<u8>,
}

impl Segments {
    /// Those of one connection in their order.
    pub fn all(&self) -> Result<Vec<Segment>> {
        let folder = self.dir.path().join(self.folder);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::at(&folder))?,
        };
        let segment = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (connection, number) = name.strip_prefix(&self.prefix)?.rsplit_once('-')?;
            Some(Segment { connection: connection.to_owned(), number: number.parse().ok()?, path: entry.path() })
        };
        let mut segments: Vec<_> = entries.flatten().filter_map(segment).collect();
        segments.sort();
        Ok(segments)
    }

    pub fn of(&self, connection: &str) -> Result<Vec<Segment>> {
        Ok(self.all()?.into_iter().filter(|segment| segment.connection == connection).collect())
    }

    /// Once all that a connection's files up to this one hold is stored.
    pub fn trim(&self, connection: &str, last: u64) -> Result<()> {
        self.of(connection)?.iter().filter(|one| one.number <= last).try_for_each(Segment::remove)
    }

    /// Makes a connection's files outlast a power cut.
    pub fn sync(&self, connection: &str) -> Result<()> {
        self.of(connection)?.iter().try_for_each(|Segment { path, .. }| {
            let sync = || {
                open(path)?.iter().try_for_each(File::sync_all)?;
                path.parent().map_or(Ok(()), sync_folder)
            };
            sync().map_err(Error::at(path))
        })
    }

    pub fn appender(&self, connection: &str) -> Appender {
        Appender {
            segments: self.clone(),
            connection: connection.to_owned(),
            number: 0,
            file: None,
            buffer: Vec::new(),
        }
    }
}

impl Appender {
    /// Whether the next record is the first of its file.
    pub fn starts_file(&self) -> bool {
        self.file.is_none()
    }

    /// The record is what `write` appends. Gives the bytes that it took.
    pub fn append(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<usize> {
        let mut framed = std::mem::take(&mut self.buffer);
        framed.clear();
        framed.extend([0; LENGTH_BYTES]);
        write(&mut framed)?;
        let size = framed.len();
        framed[..LENGTH_BYTES].copy_from_slice(&((size - LENGTH_BYTES) as u64).to_le_bytes());
        let (file, path) = match &mut self.file {
            Some(open) => open,
            none => {
                let Segments { dir, folder, prefix } = &self.segments;
                let path = dir.folder(folder)?.join(format!("{prefix}{}-{}", self.connection, self.number));
                none.insert((owner_only().create(true).append(true).open(&path).map_err(Error::at(&path))?, path))
            }
        };
        let written = file.write_all(&framed).map_err(Error::at(path));
        // Nothing could be read behind a torn record.
        if written.is_err() {
            self.close_segment();
        }
        if framed.capacity() <= KEPT_BYTES {
            self.buffer = framed;
        }
        written.map(|()| size)
    }

    /// Gives the number of the last file that will not grow any more.
    pub fn close_segment(&mut self) -> u64 {
        (self.file, self.number) = (None, self.number + 1);
        self.number - 1
    }
}

impl Segment {
    pub fn remove(&self) -> Result<()> {
        remove_if_there(&self.path)
    }

    /// They end before one that its writer did not finish. There are none if another process has removed the file.
    pub fn records(&self) -> Result<impl Iterator<Item = Result<Vec<u8>>>> {
        let mut file = open(&self.path).map_err(Error::at(&self.path))?.map(BufReader::new);
        Ok(std::iter::from_fn(move || next_record(file.as_mut()?).map_err(Error::at(&self.path)).transpose()))
    }
}

fn next_record(file: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut record) = ([0; LENGTH_BYTES], Vec::new());
    match file.read_exact(&mut length) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        outcome => outcome?,
    }
    let length = u64::from_le_bytes(length);
    let read = file.take(length).read_to_end(&mut record)? as u64;
    Ok((length > 0 && read == length).then_some(record))
}

fn open(path: &Path) -> io::Result<Option<File>> {
    match File::options().read(true).write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        file => file.map(Some),
    }
}
