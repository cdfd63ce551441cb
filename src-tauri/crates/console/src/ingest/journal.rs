//! A gate's journal: what it has recorded and the database does not have yet.
//!
//! It is a series of numbered files, and each is removed once all of it is stored. A file holds records, each after its
//! length. Appending waits for no lock and no disk, and what was appended outlasts the process.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use watchdesk_model::{Execution, ExecutionId, tool_result};
use watchdesk_privacy::journal::{Decoded, Encoder};
use watchdesk_store::{Error as StoreError, Merge, Need};

use super::Prepared;
use crate::data_dir::{owner_only, remove_if_there};
use crate::durable::sync_folder;
use crate::{Error, Ingest, Result};

const FOLDER: &str = "journal";
/// The most records, and about the most bytes, that one transaction takes in.
const AT_ONCE: (usize, usize) = (500, 1 << 20);

/// One file of a journal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Segment {
    pub run: ExecutionId,
    pub number: u64,
    pub path: PathBuf,
}

/// The end of a journal at which its gate writes.
pub struct Journal {
    ingest: Arc<Ingest>,
    run: ExecutionId,
    source: String,
    /// Made on first use, since it needs the keys.
    encoder: Option<Encoder>,
    number: u64,
    file: Option<File>,
}

impl Journal {
    pub(super) fn new(ingest: Arc<Ingest>, run: ExecutionId, source: String) -> Self {
        Self { ingest, run, source, encoder: None, number: 0, file: None }
    }

    /// Masks and appends the run's head with the steps that have changed. Gives the bytes that this took.
    pub fn append(&mut self, mut execution: Execution) -> Result<usize> {
        execution.steps.iter_mut().for_each(tool_result::fail_by_result);
        let Ingest { store, keys, masking, .. } = &*self.ingest;
        let (rules, public) = store.read(|reader| Ok::<_, Error>((masking.rules(reader)?, reader.public_keys()?)))?;
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            none => none.insert(Encoder::new(keys.masker()?, self.run.clone(), self.source.clone())),
        };
        let record = encoder.encode(execution, &rules.1.of([&self.source]), public)?;
        let framed = [&(record.len() as u64).to_le_bytes()[..], &record].concat();
        self.write(&framed).map(|()| framed.len())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let keys = &self.ingest.keys;
        // With the database's id, since another one that is restored here has other keys.
        let name = format!("{}-{}-{}", keys.key_record.store_id, self.run, self.number);
        let path = keys.dir.path().join(FOLDER).join(name);
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                keys.dir.folder(FOLDER)?;
                none.insert(owner_only().create(true).append(true).open(&path).map_err(Error::at(&path))?)
            }
        };
        let written = file.write_all(bytes).map_err(Error::at(&path));
        // Nothing could be read behind a torn record.
        if written.is_err() {
            self.close_segment();
        }
        written
    }

    /// Gives the number of the last file that will not grow any more.
    pub fn close_segment(&mut self) -> u64 {
        (self.file, self.number) = (None, self.number + 1);
        self.number - 1
    }
}

/// `None` at the end, and at a record that its writer did not finish.
fn next_record(file: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut record) = ([0; 8], Vec::new());
    match file.read_exact(&mut length) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        outcome => outcome?,
    }
    let length = u64::from_le_bytes(length);
    let read = file.take(length).read_to_end(&mut record)? as u64;
    Ok((length > 0 && read == length).then_some(record))
}

/// `None` if another process has taken it in and removed it.
fn open(path: &Path) -> io::Result<Option<File>> {
    match File::options().read(true).write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        file => file.map(Some),
    }
}

impl Segment {
    pub fn remove(&self) -> Result<()> {
        remove_if_there(&self.path)
    }

    /// Makes it outlast a power cut.
    pub fn sync(&self) -> Result<()> {
        let sync = || {
            open(&self.path)?.iter().try_for_each(File::sync_all)?;
            self.path.parent().map_or(Ok(()), sync_folder)
        };
        sync().map_err(Error::at(&self.path))
    }
}

impl Ingest {
    /// The files of all this database's journals, those of one run in their order.
    pub(super) fn segments(&self) -> Result<Vec<Segment>> {
        let folder = self.keys.dir.path().join(FOLDER);
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(Error::at(&folder))?,
        };
        let segment = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let rest = name.strip_prefix(self.keys.key_record.store_id.as_str())?.strip_prefix('-')?;
            let (run, number) = rest.split_once('-')?;
            Some(Segment { run: ExecutionId::parse(run)?, number: number.parse().ok()?, path: entry.path() })
        };
        let mut segments: Vec<_> = entries.flatten().filter_map(segment).collect();
        segments.sort();
        Ok(segments)
    }

    /// Stores a file's records. Doing that twice, or while its gate stores the same, gives the same result.
    pub(super) fn take_in(&self, Segment { run, path, .. }: &Segment) -> Result<()> {
        let Some(mut file) = open(path).map_err(Error::at(path))?.map(BufReader::new) else { return Ok(()) };
        let (masker, mut records, mut bytes) = (self.keys.masker()?, Vec::new(), 0);
        while let Some(record) = next_record(&mut file).map_err(Error::at(path))? {
            match masker.decode(run, &record) {
                Some(decoded) => records.push(decoded),
                None => tracing::error!(%run, "a record of a gate's journal is damaged, and is passed over"),
            }
            bytes += record.len();
            if records.len() >= AT_ONCE.0 || bytes >= AT_ONCE.1 {
                self.keep_records(run, std::mem::take(&mut records))?;
                bytes = 0;
            }
        }
        self.keep_records(run, records)
    }

    fn keep_records(&self, run: &ExecutionId, records: Vec<Decoded>) -> Result<()> {
        let (mut last, mut steps, mut values) = (None, Vec::new(), Vec::new());
        for mut record in records {
            steps.append(&mut record.execution.steps);
            values.append(&mut record.values);
            last = Some(record);
        }
        let Some(Decoded { source, execution: head, .. }) = last else { return Ok(()) };
        // Of each step, the last record counts.
        let mut seen = HashSet::new();
        let mut steps: Vec<_> = steps.into_iter().rev().filter(|step| seen.insert(step.id.clone())).collect();
        steps.sort_by_key(|step| step.started_at);

        let masker = self.keys.masker()?;
        let (batch, rules) = (masker.batch(), self.store.read(|reader| self.masking.rules(reader))?);
        let execution = Execution { steps, source: Some(source.clone()), ..head };
        let mut masked = batch.mask_stored(execution, &rules.1.of([&source]));
        let held: Vec<_> = values.iter().flat_map(|value| value.held.iter().cloned()).collect();
        masked.mask_copies_of(&held);
        let names = HashSet::from([source.clone()]);
        let mut prepared = Prepared { id: run.clone(), line: None, names, exported: false, counts: (0, 0), masked };
        // An agent that goes on calling must not use up the reserve. Its records wait in the journal.
        self.store.require_room(Need::Request)?;
        let outcome = self.store.write(|writer| {
            let may_have_copies = !held.is_empty() && writer.stored(run)?.is_some();
            if self.keeper(writer, batch, &rules, Some(&source), Merge::Join)?.keep(&mut prepared)? {
                writer.keep_recovered(run, &values, may_have_copies)?;
            }
            Ok(())
        });
        self.indexer.after_rewrite();
        match outcome {
            // It would be refused again each time.
            Err(Error::Store(error @ StoreError::TooManySteps)) => {
                tracing::error!(%run, %error, "records of a gate's journal are passed over");
                Ok(())
            }
            outcome => outcome,
        }
    }
}
