//! The figures for each value of a field. A run counts under each of its tools, models and tags.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use watchdesk_model::attribute::Attribute;
use watchdesk_model::query::Field;
use watchdesk_model::usage::Amount;
use watchdesk_model::{about, marked, names};
use watchdesk_store::blocks::{Block, Calls, Entry, Figures, Matches, Name, SLOTS, Table, Usage};

use super::numbering::{Numbering, Numbers};
use super::sums::{Sums, percentiles};
use crate::browse::Browse;
use crate::view::{Breakdown, Group, ToolFigures};
use crate::{Caller, Error, Result};

impl Browse {
    /// `field` is written `revision` or `meta.plan`. The runs without a value are listed beyond `limit` too.
    pub fn breakdown(&self, by: &Caller, text: &str, field: &str, limit: Option<u32>) -> Result<Breakdown> {
        let none = Attribute::none_in(field).map_err(|error| Error::Invalid(format!("unknown field: {error}")))?;
        self.read_figures(by, text, |reader, query| {
            let mut groups = Groups::default();
            groups.values.number(none.clone());
            reader.each_block(&reader.selection(query)?, |block, matches| groups.add_block(&none, block, matches))?;
            let mut metadata_keys = reader.names_in(Field::Meta, None)?;
            metadata_keys.retain(|key| !about::is_internal_key(key));
            Ok(Breakdown { metadata_keys, ..groups.finish(text, &none, limit) })
        })
    }
}

/// The number of the group without a value.
const NONE: usize = 0;

#[derive(Default)]
struct Groups {
    values: Numbering,
    score_names: Numbering,
    /// By value.
    tallies: Vec<Tally>,
}

#[derive(Default)]
struct Tally {
    sums: Sums,
    /// The last execution that was added.
    key: i64,
    /// By the name's number: the sum and the count.
    scores: BTreeMap<usize, (f64, u64)>,
    calls: u64,
    failed_calls: u64,
    call_times: Vec<u64>,
    is_approximate: bool,
}

/// A run that has a value.
struct Member<'a> {
    run: &'a Entry<Figures>,
    value: usize,
    usage: Usage,
    calls: Option<Calls>,
}

impl Groups {
    fn add_block(&mut self, none: &Attribute, block: &Block, matches: &Matches) -> watchdesk_store::Result<()> {
        let key = names::fold(&none.key);
        let is_wanted = |name: Name| name.field == none.field && names::folds_to(name.key, &key);
        let mut members = match none.field {
            Field::Model => self.members(&block.models()?, matches, is_wanted, |usage| (Some(*usage), None)),
            Field::Tool => self.members(&block.tools()?, matches, is_wanted, |calls| (None, Some(*calls))),
            Field::User | Field::Tag | Field::Meta => {
                self.members(&block.dimensions()?, matches, is_wanted, |()| (None, None))
            }
            field => self.members_by_column(field, block, matches),
        };
        let mut has_value = [false; SLOTS];
        members.iter().for_each(|member| has_value[usize::from(member.run.slot)] = true);
        let without = matches.iter().flatten().copied().filter(|run| !has_value[usize::from(run.slot)]);
        members.extend(without.map(|run| Member { run, value: NONE, usage: run.data.usage, calls: None }));

        self.tallies.resize_with(self.values.attributes.len(), Tally::default);
        let scores = block.scores()?;
        let mut score_numbers = Numbers::of(&scores);
        for Member { run, value, usage, calls } in members {
            let (tally, key) = (&mut self.tallies[value], block.key(run.slot));
            calls.into_iter().for_each(|calls| tally.add_calls(calls));
            if std::mem::replace(&mut tally.key, key) == key {
                continue;
            }
            tally.sums.add(&run.data, usage);
            for score in scores.entries_of(run.slot) {
                let (sum, count) =
                    tally.scores.entry(score_numbers.get(score.name, &mut self.score_names)).or_default();
                (*sum, *count) = (*sum + score.data, *count + 1);
            }
        }
        Ok(())
    }

    fn members<'a, T>(
        &mut self,
        table: &Table<T>,
        matches: &Matches<'a>,
        is_wanted: impl Fn(Name) -> bool,
        detail: impl Fn(&T) -> (Option<Usage>, Option<Calls>),
    ) -> Vec<Member<'a>> {
        let (wanted, mut numbers) = (Vec::from_iter(table.names().map(is_wanted)), Numbers::of(table));
        let member = |entry: &Entry<T>| {
            let run = matches[usize::from(entry.slot)].filter(|_| wanted[entry.name as usize])?;
            let (value, (usage, calls)) = (numbers.get(entry.name, &mut self.values), detail(&entry.data));
            Some(Member { run, value, usage: usage.unwrap_or(run.data.usage), calls })
        };
        table.entries.iter().filter_map(member).collect()
    }

    fn members_by_column<'a>(&mut self, field: Field, block: &Block, matches: &Matches<'a>) -> Vec<Member<'a>> {
        let mut numbers = Numbers::of(&block.runs);
        let member = |run: &'a Entry<Figures>| {
            let name = match field {
                Field::Source => run.data.source,
                Field::Environment => run.data.environment,
                Field::Revision => run.data.revision,
                _ => run.name,
            };
            Member { run, value: numbers.get(name, &mut self.values), usage: run.data.usage, calls: None }
        };
        matches.iter().flatten().copied().map(member).collect()
    }

    fn finish(self, text: &str, none: &Attribute, limit: Option<u32>) -> Breakdown {
        let score_names: Vec<_> = self.score_names.attributes.iter().map(|name| name.shown_key()).collect();
        let mut given = vec![0; score_names.len()];
        self.tallies.iter().flat_map(|tally| &tally.scores).for_each(|(name, (_, count))| given[*name] += count);
        let mut scores: Vec<_> = given.into_iter().map(Reverse).zip(score_names.clone()).collect();
        scores.sort();
        let scores: Vec<_> = scores.into_iter().map(|(_, name)| name).collect();

        let all = self.values.attributes.into_iter().zip(self.tallies).filter(|(_, tally)| tally.sums.runs() > 0);
        let (without, mut with): (Vec<_>, Vec<_>) = all.partition(|(attribute, _)| attribute.value.is_empty());
        with.sort_by_cached_key(|(one, tally)| (Reverse(tally.sums.runs()), names::fold(&marked::render(&one.value))));
        let all_groups = (with.len() + without.len()) as u64;
        with.truncate(limit.map_or(usize::MAX, |limit| limit as usize));
        let group =
            |(attribute, tally): (Attribute, Tally)| tally.finish(text, &attribute, &score_names, scores.first());
        let groups = with.into_iter().chain(without).map(group).collect();
        Breakdown { field: none.field_name(), groups, all_groups, scores, metadata_keys: Vec::new() }
    }
}

impl Tally {
    fn add_calls(&mut self, Calls { count, failed, duration_ms }: Calls) {
        self.calls += u64::from(count);
        self.failed_calls += u64::from(failed);
        if let Some(duration) = duration_ms {
            self.call_times.extend(std::iter::repeat_n(duration, count as usize));
            self.is_approximate |= count > 1;
        }
    }

    fn finish(mut self, text: &str, attribute: &Attribute, names: &[String], main_score: Option<&String>) -> Group {
        let (duration, call_time) = (self.sums.duration(), percentiles(&mut self.call_times));
        // Rounded as a cost is.
        let mean = |(name, (sum, count)): (usize, (f64, u64))| (names[name].clone(), (sum / count as f64).plus(0.0));
        let scores: BTreeMap<_, _> = self.scores.into_iter().map(mean).collect();
        Group {
            value: (!attribute.value.is_empty()).then(|| attribute.shown_value()),
            totals: self.sums.totals(),
            p50_ms: duration.map(|one| one.p50),
            p95_ms: duration.map(|one| one.p95),
            mean_score: main_score.and_then(|name| scores.get(name)).copied(),
            scores,
            tool: ToolFigures {
                calls: (self.calls > 0).then_some(self.calls),
                failed_calls: (self.calls > 0).then_some(self.failed_calls),
                error_rate: (self.calls > 0).then(|| self.failed_calls as f64 / self.calls as f64),
                call_p50_ms: call_time.map(|one| one.p50),
                call_p95_ms: call_time.map(|one| one.p95),
                call_times_approximate: self.is_approximate.then_some(true),
            },
            query: attribute.narrow(text),
        }
    }
}
