//! What senders push and users import.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use watchdesk_formats::documents::{Document, Refused};
use watchdesk_formats::otlp::{self, Encoding};
use watchdesk_model::{limits, notes, weight};
use watchdesk_privacy::Turn;
use watchdesk_sources::files;
use watchdesk_sources::mapped::{self, Mapping};

use super::Ingest;
use crate::ingest::Intake;
use crate::view::ImportReport;
use crate::{Error, Result};

/// A commit every so often bounds memory and lets other writers in.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_DOCUMENTS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Input {
    /// A file, or a folder with all the files below it that are not hidden.
    Path(PathBuf),
    Stdin,
}

struct Counted<'a, R> {
    inner: R,
    read: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.inner.read(buffer).inspect(|count| self.read.set(self.read.get() + *count as u64))
    }
}

fn unreadable(cause: impl ToString) -> Refused {
    Refused { line: None, cause: cause.to_string(), spans: 0, too_large: false }
}

impl Ingest {
    /// One inflated OTLP request. It is committed when this returns `Ok`.
    pub fn push_otlp(&self, body: &[u8], encoding: Encoding) -> Result<ImportReport> {
        self.push_decoded(otlp::decode(body, encoding))
    }

    /// The same for a request of logs. The report counts records where it counts steps and spans.
    pub fn push_logs(&self, body: &[u8], encoding: Encoding) -> Result<ImportReport> {
        let report = self.push_decoded(otlp::logs::decode(body, encoding))?;
        Ok(ImportReport { steps: report.log_records, ..report })
    }

    fn push_decoded(&self, decoded: std::result::Result<(Document, Vec<Refused>), Refused>) -> Result<ImportReport> {
        let (document, refused) = decoded.map_err(|refused| {
            if refused.too_large { Error::TooLarge(refused.cause) } else { Error::Invalid(refused.cause) }
        })?;
        let mut intake = Intake::default();
        refused.into_iter().for_each(|refused| intake.reject(refused));
        self.keep_in_turns(document, None, &mut intake, &mut |_| {})?;
        intake.left_out.refusals().for_each(|refused| intake.reject(refused));
        Ok(ImportReport { done: true, ..intake.report })
    }

    /// A body in the own format. What the report does not reject is committed when this returns `Ok`.
    pub fn push_executions(&self, body: &[u8], source: Option<&str>) -> Result<ImportReport> {
        self.check_receiving_name(source)?;
        let mut intake = Intake { is_pushed: true, ..Intake::default() };
        self.read_all(body, source, None, &mut intake, &mut |_| {})?;
        Ok(intake.finish())
    }

    /// Imports what can be read and reports the rest. `progress` is called after each commit.
    pub fn import(
        &self,
        inputs: &[Input],
        source: Option<&str>,
        progress: impl FnMut(&ImportReport),
    ) -> Result<ImportReport> {
        self.import_with(inputs, source, None, progress)
    }

    /// `mapping` is a shipped mapping's name or a file's path, and says how to read a platform's own JSON.
    pub fn import_with(
        &self,
        inputs: &[Input],
        source: Option<&str>,
        mapping: Option<&str>,
        mut progress: impl FnMut(&ImportReport),
    ) -> Result<ImportReport> {
        let mapping = mapping.map(mapped::load).transpose().map_err(|error| Error::Invalid(error.message))?;
        self.check_receiving_name(source)?;
        let mut intake = Intake::default();
        let files: Vec<_> = inputs.iter().flat_map(|input| files_of(input, &mut intake)).collect();
        let size = |input: &Input| match input {
            Input::Path(path) => path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len()),
            Input::Stdin => None,
        };
        intake.report.bytes_total = files.iter().map(size).sum();
        let read = Cell::new(0);
        for input in files {
            let (name, opened) = match input {
                Input::Path(path) => {
                    (path.display().to_string(), File::open(path).map(|file| Box::new(file) as Box<dyn Read>))
                }
                Input::Stdin => ("standard input".to_owned(), Ok(Box::new(std::io::stdin().lock()) as Box<dyn Read>)),
            };
            intake.report.file = Some(name);
            progress(&intake.report);
            match opened {
                Ok(inner) => self.read_all(
                    Counted { inner, read: &read },
                    source,
                    mapping.as_ref(),
                    &mut intake,
                    &mut |report| {
                        report.bytes_read = read.get();
                        progress(report);
                    },
                )?,
                Err(error) => intake.reject(unreadable(error)),
            }
        }
        self.indexer.settle_unless_engine();
        self.indexer.catch_up_unless_engine();
        let ImportReport { executions, steps, rejected, .. } = intake.report;
        tracing::info!(executions, steps, rejected, "an import ended");
        Ok(intake.finish())
    }

    /// Imports a file as it arrives, so that its text is never on this disk unmasked. It needs a running engine.
    pub fn import_stream(
        &self,
        name: &str,
        bytes: Option<u64>,
        inner: impl Read,
        mut progress: impl FnMut(&ImportReport),
    ) -> Result<ImportReport> {
        let (mut intake, read) = (Intake::default(), Cell::new(0));
        (intake.report.file, intake.report.bytes_total) = (Some(name.to_owned()), bytes);
        progress(&intake.report);
        self.read_all(Counted { inner, read: &read }, None, None, &mut intake, &mut |report| {
            report.bytes_read = read.get();
            progress(report);
        })?;
        Ok(intake.finish())
    }

    fn read_all(
        &self,
        input: impl Read,
        source: Option<&str>,
        mapping: Option<&Mapping>,
        intake: &mut Intake,
        committed: &mut dyn FnMut(&mut ImportReport),
    ) -> Result<()> {
        let (mut batch, mut bytes, mut weight) = (Vec::new(), 0, 0);
        for mut outcome in files::read(input, mapping) {
            if let Ok(document) = &mut outcome
                && intake.is_pushed
            {
                document.executions.iter_mut().for_each(notes::disown);
            }
            let mut heavy = None;
            match outcome {
                Ok(document) if !document.packed.is_empty() => heavy = Some(document),
                Ok(document) => {
                    bytes += document.bytes;
                    weight += document.executions.iter().map(weight::of_execution).sum::<usize>();
                    batch.push(document);
                }
                Err(refused) => intake.reject(refused),
            }
            let is_full = bytes >= BATCH_BYTES || weight >= 2 * limits::TURN_WEIGHT || batch.len() >= BATCH_DOCUMENTS;
            if is_full || heavy.is_some() {
                self.keep_turn(std::mem::take(&mut batch), source, Some(&Turn::of_input(bytes)), intake)?;
                heavy.map_or(Ok(()), |document| self.keep_in_turns(document, source, intake, committed))?;
                committed(&mut intake.report);
                (bytes, weight) = (0, 0);
            }
        }
        self.keep_turn(batch, source, Some(&Turn::of_input(bytes)), intake)?;
        committed(&mut intake.report);
        Ok(())
    }
}

fn files_of(input: &Input, intake: &mut Intake) -> Vec<Input> {
    let folder = match input {
        Input::Path(path) if path.is_dir() => path,
        _ => return vec![input.clone()],
    };
    let mut reject = |path: &Path, cause: String| {
        intake.report.file = Some(path.display().to_string());
        intake.reject(unreadable(cause));
    };
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(Input::Path(entry.into_path())),
            Ok(_) => {}
            Err(error) => reject(error.path().unwrap_or(folder), error.to_string()),
        }
    }
    if files.is_empty() {
        reject(folder, "the folder holds no files".to_owned());
    }
    files
}
