//! Finds everything that holds a value: masked in any spelling, inside a masked text, or in clear.
//!
//! A fingerprint knows one spelling, so the sealed values are opened in memory with the person's own keys, compared
//! and dropped. Only which records matched leaves here.

use std::collections::{BTreeMap, BTreeSet};

use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::fields::Part;
use watchdesk_model::{Class, ExecutionId, marked};
use watchdesk_privacy::{Fingerprint, Keyring, Likeness, MaskedWords, Masker, Place, Sighting, Sought};
use watchdesk_store::{AuditQuery, Reader, Sealed};

use crate::Result;
use crate::view::{Found, FoundRecord, FoundRun, Holders, Holding, RecordKind};

const AT_ONCE: u32 = 500;

fn open(keys: &Keyring, Sealed { owner, mask, key, ciphertext }: &Sealed) -> Option<SecretString> {
    keys.open(Place { execution: owner, mask }, key, ciphertext).ok()
}

/// The value that a find gave this fingerprint for, or else the one behind its masks.
pub(crate) fn value_of(reader: &Reader, keys: &Keyring, fingerprint: Fingerprint) -> Result<Option<SecretString>> {
    let kept = reader.kept_find(&fingerprint.to_hex())?.and_then(|sealed| keys.open_find(&sealed));
    Ok(kept.or(reader.sealed_with(fingerprint)?.and_then(|sealed| open(keys, &sealed))))
}

/// These executions, and each again wherever another source has it.
pub(crate) fn with_twins(reader: &Reader, mut runs: BTreeMap<ExecutionId, Holding>) -> Result<Vec<FoundRun>> {
    let sure: Vec<_> =
        runs.iter().filter(|(_, holding)| **holding != Holding::Similar).map(|(id, _)| id.clone()).collect();
    for id in sure {
        for (twin, is_sure) in reader.twins_of(&id)? {
            note(&mut runs, twin, if is_sure { Holding::SameRun } else { Holding::Similar });
        }
    }
    let mut found = Vec::new();
    for (id, holding) in runs {
        found.extend(reader.stored(&id)?.map(|stored| FoundRun { summary: stored.summary, holding }));
    }
    found.sort_by_key(|run| std::cmp::Reverse(run.summary.began()));
    Ok(found)
}

fn note<K: Ord>(all: &mut BTreeMap<K, Holding>, key: K, holding: Holding) {
    let known = all.entry(key).or_insert(holding);
    *known = holding.max(*known);
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Run(ExecutionId),
    Record(RecordKind, String),
}

/// One search, with what it has seen so far.
struct Search<'a> {
    reader: &'a Reader<'a>,
    /// With whether it was in clear.
    seen: Vec<(Holder, Likeness, bool)>,
    /// The masks that hold it, with whether they stand for nothing else.
    masks: Vec<(Fingerprint, Likeness, bool)>,
    words: MaskedWords,
}

/// Without a value, or for one that has no letter or digit, only the fingerprint is looked for.
pub(crate) fn find(
    reader: &Reader,
    keys: &Keyring,
    masker: &Masker,
    fingerprint: Fingerprint,
    value: Option<&str>,
) -> Result<Found> {
    let masks = vec![(fingerprint, Likeness::Same, true)];
    let mut search = Search { reader, seen: Vec::new(), masks, words: MaskedWords::new() };
    if let Some((value, sought)) = value.and_then(|value| Some((value, Sought::new(value)?))) {
        search.open_masks(keys, value, &sought)?;
        search.read_executions(&sought)?;
        search.read_requests(&sought)?;
        search.read_waiting_logs(keys, masker, &sought)?;
        search.read_settings_and_logs(&sought)?;
    }
    search.follow_masks()?;
    search.finish(fingerprint)
}

impl Search<'_> {
    fn open_masks(&mut self, keys: &Keyring, typed: &str, sought: &Sought) -> Result<()> {
        let opened = self.reader.look_at_sealed(|sealed| {
            let value = open(keys, sealed)?;
            let (value, fingerprint) = (value.expose_secret(), Fingerprint::from_hex(&sealed.mask.fingerprint)?);
            let is_password = sealed.mask.class == Class::Secret && !value.contains([' ', '@']);
            let found = match sought.in_value(value, &sealed.mask.kind) {
                // In another letter case it is another password.
                Some(_) if is_password && value.contains(char::is_alphabetic) && !value.contains(typed) => None,
                found => found,
            };
            let words = sought.name_parts_in(value);
            (found.is_some() || words.is_some()).then_some((fingerprint, found, words))
        })?;
        for (fingerprint, found, words) in opened {
            self.masks.extend(found.map(|(likeness, is_all)| (fingerprint, likeness, is_all)));
            self.words.extend(words.filter(|_| found.is_none()).map(|words| (fingerprint.to_hex(), words)));
        }
        Ok(())
    }

    fn sighted(&mut self, holder: impl Fn() -> Holder, Sighting { in_clear, in_fields }: Sighting) {
        self.seen.extend(in_clear.map(|likeness| (holder(), likeness, true)));
        self.seen.extend(in_fields.then(|| (holder(), Likeness::Same, self.words.is_empty())));
    }

    fn read_executions(&mut self, sought: &Sought) -> Result<()> {
        let words = &self.words;
        let is_worth_a_look = |json: &str| words.keys().any(|mask| json.contains(mask)) || sought.may_be_in(json);
        let look = |part: &mut dyn Part| Some(sought.in_part(part, words)).filter(|seen| *seen != Sighting::default());
        for (id, sighting) in self.reader.look_at_parts(is_worth_a_look, look)? {
            self.sighted(|| Holder::Run(id.clone()), sighting);
        }
        Ok(())
    }

    fn read_requests(&mut self, sought: &Sought) -> Result<()> {
        let mut last = None;
        loop {
            let mut requests = self.reader.requests_after(last.as_ref(), AT_ONCE)?;
            for request in &requests {
                let Some((mut ask, decision)) = self.reader.request_content_or_remains(request)? else { continue };
                let lone = || Holder::Record(RecordKind::Request, request.row.id.to_string());
                let holder = || request.row.execution_id.clone().map_or_else(lone, Holder::Run);
                let noted = request.row.note.as_deref().and_then(|note| sought.in_clear(note));
                let decided = decision.map(|mut decision| sought.in_part(&mut decision, &self.words));
                let asked = sought.in_part(&mut ask, &self.words);
                for sighting in [asked, Sighting { in_clear: noted, in_fields: false }].into_iter().chain(decided) {
                    self.sighted(holder, sighting);
                }
            }
            last = requests.pop();
            if last.is_none() {
                return Ok(());
            }
        }
    }

    fn read_waiting_logs(&mut self, keys: &Keyring, masker: &Masker, sought: &Sought) -> Result<()> {
        for waiting in self.reader.all_waiting_logs()? {
            let Some(mut decoded) = masker.decode(&waiting.run, &waiting.record) else { continue };
            let holder = || Holder::Record(RecordKind::LogRecord, waiting.id.to_string());
            for step in &mut decoded.execution.steps {
                self.sighted(holder, sought.in_part(step, &self.words));
            }
            for sealed in &decoded.values {
                let place = Place { execution: &waiting.run, mask: &sealed.mask };
                let value = keys.open(place, &sealed.key, &sealed.ciphertext).ok();
                let found = value.and_then(|value| sought.in_value(value.expose_secret(), &sealed.mask.kind));
                self.seen.extend(found.map(|(likeness, _)| (holder(), likeness, false)));
            }
        }
        Ok(())
    }

    fn read_settings_and_logs(&mut self, sought: &Sought) -> Result<()> {
        let reader = self.reader;
        let mut look = |kind, id: String, texts: &[Option<&str>]| {
            let likeness = texts.iter().flatten().filter_map(|text| sought.in_clear(text)).max();
            self.seen.extend(likeness.map(|likeness| (Holder::Record(kind, id), likeness, true)));
        };
        for view in reader.saved_views()? {
            look(RecordKind::SavedView, view.name.clone(), &[Some(&view.name), Some(&view.query)]);
        }
        for start in reader.starts()? {
            look(RecordKind::Start, start.row.id.to_string(), &[Some(&start.row.agent), start.row.note.as_deref()]);
        }
        for (problem, note) in reader.problem_notes()? {
            look(RecordKind::ProblemNote, problem.to_string(), &[Some(note.as_str())]);
        }
        for (number, rule) in (1..).zip(reader.config()?.masking.rules) {
            look(
                RecordKind::Rule,
                format!("{number}"),
                &[rule.pattern.as_deref(), rule.path.as_deref(), rule.key.as_deref()],
            );
        }
        let mut before = None;
        loop {
            let entries = reader.audit_entries(&AuditQuery::default(), before, AT_ONCE)?;
            for entry in &entries {
                look(RecordKind::AuditEntry, entry.seq.to_string(), &[entry.reason.as_deref()]);
            }
            before = entries.last().map(|entry| entry.seq);
            if before.is_none() {
                return Ok(());
            }
        }
    }

    fn follow_masks(&mut self) -> Result<()> {
        let views = self.reader.saved_views()?;
        for (fingerprint, likeness, is_all) in &self.masks {
            let runs = self.reader.holding(*fingerprint)?.into_iter().map(Holder::Run);
            let requests = self.reader.lone_requests_holding(*fingerprint)?.into_iter();
            let requests = requests.map(|request| Holder::Record(RecordKind::Request, request.row.id.to_string()));
            let views = views.iter().filter(|view| *is_all && names_mask(&view.query, &fingerprint.to_hex()));
            let views = views.map(|view| Holder::Record(RecordKind::SavedView, view.name.clone()));
            self.seen.extend(runs.chain(requests).chain(views).map(|holder| (holder, *likeness, false)));
        }
        Ok(())
    }

    fn finish(self, typed: Fingerprint) -> Result<Found> {
        let country = |(_, likeness, _): &(Holder, Likeness, bool)| {
            if let Likeness::Abroad(code) = likeness { Some(*code) } else { None }
        };
        // A national number that two countries have says nothing about which was meant.
        let countries: BTreeSet<_> = self.seen.iter().filter_map(country).collect();
        let is_sure = |likeness| likeness == Likeness::Same || (likeness != Likeness::Similar && countries.len() == 1);
        let (mut runs, mut records) = (BTreeMap::new(), BTreeMap::new());
        for (holder, likeness, is_clear) in self.seen {
            let holding = match (is_sure(likeness), is_clear) {
                (false, _) => Holding::Similar,
                (true, false) => Holding::Masked,
                (true, true) => Holding::InClear,
            };
            match holder {
                Holder::Run(id) => note(&mut runs, id, holding),
                Holder::Record(kind, id) => note(&mut records, (kind, id), holding),
            }
        }
        let record = |((kind, id), holding): ((RecordKind, String), Holding)| {
            let is_erased = holding != Holding::Similar && !matches!(kind, RecordKind::Rule | RecordKind::AuditEntry);
            FoundRecord { kind, id: marked::escape(&id).into_owned(), holding, is_erased }
        };
        let mut unread = self.reader.damaged_executions()?;
        unread.retain(|run| !runs.contains_key(&run.id));
        let holders = Holders {
            runs: with_twins(self.reader, runs)?,
            records: records.into_iter().map(record).collect(),
            unread,
        };
        // One that masks show, so that the list can be asked for it.
        let mut shown = None;
        for (fingerprint, ..) in self.masks.iter().filter(|(_, likeness, is_all)| *is_all && is_sure(*likeness)) {
            if self.reader.sealed_with(*fingerprint)?.is_some() {
                shown = Some(*fingerprint);
                break;
            }
        }
        let fingerprint = shown.unwrap_or(typed);
        let executions = holders.runs_to_erase().count();
        let is_listed = holders.records.is_empty()
            && holders.unread.is_empty()
            && self.reader.holding(fingerprint)?.len() == holders.runs.len();
        Ok(Found { fingerprint: fingerprint.to_hex(), executions: executions as u64, is_listed, holders })
    }
}

/// Whether a query has this fingerprint, or as much of its start as a label shows.
fn names_mask(query: &str, fingerprint: &str) -> bool {
    let query = query.to_ascii_lowercase();
    let terms = query.split_whitespace().filter(|term| term.contains("fingerprint:") || term.contains("[masked:"));
    let mut words = terms.flat_map(|term| term.split(|c: char| !c.is_ascii_alphanumeric()));
    words.any(|digits| digits.len() >= 6 && fingerprint.starts_with(digits))
}

/// Only the start of the fingerprint, as a mask shows it.
pub(crate) fn audit_detail(fingerprint: &str, holders: &Holders) -> String {
    let count = holders.runs_to_erase().count() + holders.records_to_erase().count();
    format!("fingerprint {}: {count} found", fingerprint.get(..6).unwrap_or_default())
}
