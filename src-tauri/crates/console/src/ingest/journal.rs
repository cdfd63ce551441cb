//! The journal of a gate on this machine: what it has recorded, masked, and the database does not have yet.

use std::collections::HashSet;
use std::sync::Arc;

use watchdesk_model::config::Masking;
use watchdesk_model::{Execution, ExecutionId, tool_result};
use watchdesk_privacy::journal::{Decoded, Encoder};
use watchdesk_privacy::{PublicKeys, Rules};
use watchdesk_store::{Error as StoreError, Merge, Need};

use super::Prepared;
use super::segments::{Appender, Segment, Segments};
use crate::{Error, Ingest, Result};

/// The most records, and about the most bytes, that one transaction takes in.
const AT_ONCE: (usize, usize) = (500, 1 << 20);

/// The end of a journal at which its gate writes.
pub struct Journal {
    ingest: Arc<Ingest>,
    run: ExecutionId,
    source: String,
    /// Made on first use, since it needs the keys.
    encoder: Option<Encoder>,
    settings: Option<Settings>,
    appender: Appender,
}

/// They hold until the next commit.
struct Settings {
    commits: i64,
    rules: Arc<(Masking, Rules)>,
    keys: PublicKeys,
}

impl Journal {
    pub(super) fn new(ingest: Arc<Ingest>, run: ExecutionId, source: String) -> Self {
        let appender = ingest.journals().appender(run.as_str());
        Self { ingest, run, source, encoder: None, settings: None, appender }
    }

    /// Masks and appends the run's head with the steps that have changed. Gives the bytes that this took.
    pub fn append(&mut self, mut execution: Execution) -> Result<usize> {
        execution.steps.iter_mut().for_each(tool_result::fail_by_result);
        let Ingest { store, keys, masking, .. } = &*self.ingest;
        let commits = store.commits()?;
        let settings = match self.settings.take().filter(|known| known.commits == commits) {
            Some(known) => known,
            None => store.read(|reader| {
                Ok::<_, Error>(Settings { commits, rules: masking.rules(reader)?, keys: reader.public_keys()? })
            })?,
        };
        let settings = self.settings.insert(settings);
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            none => none.insert(Encoder::new(keys.masker()?, self.run.clone(), self.source.clone())),
        };
        let scope = settings.rules.1.of([&self.source]);
        self.appender.append(|out| Ok(encoder.encode(execution, &scope, settings.keys, out)?))
    }

    /// Gives the number of the last file that will not grow any more.
    pub fn close_segment(&mut self) -> u64 {
        self.appender.close_segment()
    }
}

impl Ingest {
    /// A connection's files are named after its run.
    pub(super) fn journals(&self) -> Segments {
        // With the database's id, since another one that is restored here has other keys.
        let prefix = format!("{}-", self.keys.key_record.store_id);
        Segments { dir: self.keys.dir.clone(), folder: "journal", prefix }
    }

    /// Stores a file's records. Doing that twice, or while its gate stores the same, gives the same result.
    pub(super) fn take_in(&self, run: &ExecutionId, segment: &Segment) -> Result<()> {
        let (masker, mut records, mut bytes) = (self.keys.masker()?, Vec::new(), 0);
        for record in segment.records()? {
            let record = record?;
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
