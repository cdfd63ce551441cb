//! Chooses the runs that a query's matches are compared with, and reads what they have.

use chrono::TimeDelta;
use watchdesk_model::attribute::{Attribute, GROUPING};
use watchdesk_model::contrast::{Distinction, Run, distinctions};
use watchdesk_model::query::{Field, Query, Term, Test};
use watchdesk_model::{Timestamp, about};
use watchdesk_store::Reader;
use watchdesk_store::blocks::{Block, Entry, Figures, Selection, Table};

use super::numbering::{Numbering, Numbers};
use crate::browse::Browse;
use crate::view::{Finding, StandsOut};
use crate::{Caller, Result};

/// Beyond these, a random sample is compared.
const MOST_MATCHES: f64 = 5000.0;
const MOST_OTHERS: f64 = 20_000.0;
/// The runs around the matches are read for as long as those last, and for this long at least.
const SHORTEST_MARGIN: TimeDelta = TimeDelta::days(7);

impl Browse {
    /// What sets the matches apart from the other runs of their agents.
    pub fn stands_out(&self, by: &Caller, text: &str) -> Result<StandsOut> {
        self.read_figures(by, text, |reader, query| {
            let mut names = Numbering::default();
            let Some(population) = Population::of(reader, query, &mut names)? else {
                return Ok(StandsOut::default());
            };
            let [runs, others] = population.sides[0].each_ref().map(|keys| keys.len() as u64);
            let sample = read(reader, population.sample(), &mut names)?;
            let found = distinctions(&names.attributes, &sample, |attribute| is_asked(query, attribute));
            let findings = found.iter().flat_map(|one| findings(one, &names.attributes, &sample, text)).collect();
            let needs_earlier = found.iter().any(|one| one.needs_earlier);
            let sampled = sample.iter().any(|run| run.weight > 1.0 && (needs_earlier || !run.is_earlier));
            Ok(StandsOut { runs, others, sampled, findings })
        })
    }
}

fn findings(found: &Distinction, attributes: &[Attribute], runs: &[Run], text: &str) -> Vec<Finding> {
    let finding = |(place, &number): (usize, &usize)| {
        let (attribute, counts) = (&attributes[number], found.counts(number, runs));
        let [share, others_share] = found.shares(number, runs);
        Finding {
            field: attribute.field_name(),
            value: attribute.shown_value(),
            these: counts[0].0.round() as u64,
            others: counts[1].0.round() as u64,
            share,
            others_share,
            includes_earlier: found.needs_earlier,
            same_as: (place > 0).then(|| attributes[found.attributes[0]].field_name()),
            query: attribute.narrow(text),
        }
    };
    found.attributes.iter().enumerate().map(finding).collect()
}

/// Whether it says which runs are looked at, and not what happened in them.
fn is_scope(term: &Term) -> bool {
    term.field.is_some_and(|field| GROUPING.contains(&field) || matches!(field, Field::Type | Field::Trigger))
}

fn is_asked(query: &Query, attribute: &Attribute) -> bool {
    let own = attribute.identity();
    let names = |field: Field, key: &str, value: Option<&str>| {
        let asked = Attribute { field, key: key.to_owned(), value: value.unwrap_or_default().to_owned() }.identity();
        (asked.field, &asked.key) == (own.field, &own.key) && (value.is_none() || asked.value == own.value)
    };
    query.terms.iter().flat_map(|term| &term.any).any(|test| match test {
        Test::Named(Field::ToolError, tool) => names(Field::Tool, "", Some(tool)),
        Test::Named(field, value) => names(*field, "", own.is_one_of_many().then_some(value.as_str())),
        Test::Keyed(field, key, _) | Test::KeyedMeasure(field, key, ..) => names(*field, key, None),
        _ => false,
    })
}

/// A run without an agent goes by its source.
fn agent_of(block: &Block, run: &Entry<Figures>) -> u32 {
    if block.runs.name(run.name).value.is_empty() { run.data.source } else { run.name }
}

fn margin(first: Timestamp, last: Timestamp) -> TimeDelta {
    TimeDelta::microseconds(last.micros_since(first)).max(SHORTEST_MARGIN)
}

#[derive(Default)]
struct Population {
    /// The keys of the matches and of the others: in the query's period, and before it.
    sides: [[Vec<i64>; 2]; 2],
}

impl Population {
    /// `None` if nothing matches, or if the query names only agents and times.
    fn of(reader: &Reader, query: &Query, names: &mut Numbering) -> Result<Option<Self>> {
        let choosing = || query.terms.iter().filter(|term| term.bound().is_none());
        if choosing().all(|term| term.field == Some(Field::Agent)) {
            return Ok(None);
        }
        let (since, until) = query.period();
        let start = since.map(|since| since.plus(-margin(since, until.unwrap_or_else(Timestamp::now))));
        let is_earlier = |run: &Entry<Figures>| since.is_some_and(|since| run.data.at < since.micros());

        let selection = reader.selection(&query.during(start, until))?;
        let (mut has_matches, mut first, mut last) = (Vec::new(), i64::MAX, i64::MIN);
        reader.each_block(&selection, |block, matches| {
            let mut numbers = Numbers::of(&block.runs);
            for run in matches.iter().flatten().filter(|run| !is_earlier(run)) {
                let agent = numbers.get(agent_of(block, run), names);
                has_matches.resize(names.attributes.len(), false);
                (has_matches[agent], first, last) = (true, first.min(run.data.at), last.max(run.data.at));
            }
            Ok(())
        })?;
        if has_matches.is_empty() {
            return Ok(None);
        }

        // Failures in production are compared with the other runs in production.
        let is_narrowed = !choosing().all(is_scope);
        let scope = Query { terms: choosing().filter(|term| is_narrowed && is_scope(term)).cloned().collect() };
        let [first, last] = [first, last].map(Timestamp::from_micros);
        let around = margin(first, last);
        let end = until.or(since.is_none().then(|| last.plus(around)));
        let mut all = Self::default();
        let scope = reader.selection(&scope.during(start.or(Some(first.plus(-around))), end))?;
        reader.each_block(&scope, |block, in_scope| {
            let (matches, mut numbers) = (selection.matches(block), Numbers::of(&block.runs));
            for run in in_scope.iter().flatten() {
                if has_matches.get(numbers.get(agent_of(block, run), names)) == Some(&true) {
                    let side = usize::from(matches[usize::from(run.slot)].is_none());
                    all.sides[usize::from(is_earlier(run))][side].push(block.key(run.slot));
                }
            }
            Ok(())
        })?;
        Ok(Some(all))
    }

    /// By ascending key, and without attributes yet. Before the period both sides are thinned further by one factor,
    /// which leaves their odds as they are.
    fn sample(self) -> Vec<(i64, Run)> {
        let excess = |count: f64, side: usize| (count / [MOST_MATCHES, MOST_OTHERS][side]).max(1.0);
        let weights = [0, 1].map(|side| excess(self.sides[0][side].len() as f64, side));
        let further = [0, 1].map(|side| excess(self.sides[1][side].len() as f64 / weights[side], side));
        let (mut rng, mut sample) = (fastrand::Rng::with_seed(0), Vec::new());
        for (sides, is_earlier) in self.sides.into_iter().zip([false, true]) {
            for ((keys, weight), is_match) in sides.into_iter().zip(weights).zip([true, false]) {
                let weight = if is_earlier { weight * further[0].max(further[1]) } else { weight };
                let chosen = keys.into_iter().filter(|_| rng.f64() * weight < 1.0);
                sample.extend(chosen.map(|key| (key, Run { is_match, is_earlier, weight, ..Run::default() })));
            }
        }
        sample.sort_unstable_by_key(|(key, _)| *key);
        sample
    }
}

fn read(reader: &Reader, sample: Vec<(i64, Run)>, names: &mut Numbering) -> Result<Vec<Run>> {
    let (keys, mut runs): (Vec<_>, Vec<_>) = sample.into_iter().unzip();
    let mut done = 0;
    reader.each_block(&Selection::of_keys(keys), |block, matches| {
        let slots: Vec<_> = matches.iter().flatten().map(|run| run.slot).collect();
        let (runs, mut numbers) = (&mut runs[done..], Numbers::of(&block.runs));
        done += slots.len();
        for (entry, run) in matches.iter().flatten().zip(runs.iter_mut()) {
            run.attributes.extend([entry.data.revision, entry.data.environment].map(|name| numbers.get(name, names)));
            run.agent = numbers.get(agent_of(block, entry), names);
        }
        add_attributes(&block.models()?, &slots, runs, names);
        add_attributes(&block.tools()?, &slots, runs, names);
        add_attributes(&block.dimensions()?, &slots, runs, names);
        Ok(())
    })?;
    let is_candidate: Vec<_> = names.attributes.iter().map(is_candidate).collect();
    for run in &mut runs {
        let in_field = |field| run.attributes.iter().copied().find(|one| names.attributes[*one].field == field);
        (run.user, run.conversation) = (in_field(Field::User), in_field(Field::Conversation));
        run.attributes.retain(|one| is_candidate[*one]);
        run.attributes.sort_unstable();
        run.attributes.dedup();
    }
    Ok(runs)
}

fn add_attributes<T>(table: &Table<T>, slots: &[u16], runs: &mut [Run], names: &mut Numbering) {
    let mut numbers = Numbers::of(table);
    for (slot, run) in slots.iter().zip(runs) {
        run.attributes.extend(table.entries_of(*slot).map(|entry| numbers.get(entry.name, names)));
    }
}

fn is_candidate(Attribute { field, key, value }: &Attribute) -> bool {
    match field {
        Field::Conversation => false,
        Field::Meta if about::is_internal_key(key) => false,
        Field::Tag if about::is_internal_tag(value) => false,
        _ => !value.is_empty(),
    }
}
