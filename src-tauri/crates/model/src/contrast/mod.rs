//! What sets some runs apart from others.
//!
//! A value must be much more common among the matches, and pass two tests: one on runs, and one on users or
//! conversations. Each test's error rate is divided among the fields, and a field's part among its values (Bonferroni).

mod significance;

use std::collections::{HashMap, HashSet};

use self::significance::{Clusters, Counts, total};
use crate::attribute::{Attribute, GROUPING};
use crate::query::Field;

/// The chance that anything passes a test where nothing differs.
const ERROR_RATE_OF_RUNS: f64 = 0.002;
const ERROR_RATE_OF_CLUSTERS: f64 = 0.02;
/// For whether one value still tells runs apart among those that agree in another.
const ERROR_RATE_GIVEN_ANOTHER: f64 = 0.01;
/// A value on fewer runs is an id, or too rare to judge.
const FEWEST_RUNS: usize = 3;
/// Fewer users are accounts that many people share, or a team that tests.
const FEWEST_USERS: usize = 8;
/// Two values say the same if they disagree on no more than this share of the runs that have either.
const DISAGREEMENT: f64 = 0.05;
const MOST_CANDIDATES: usize = 200;
const MOST_COMPARED: usize = 16;
const MOST_SHOWN: usize = 8;

/// The numbers are places in the list of attributes.
#[derive(Debug, Clone, Default)]
pub struct Run {
    pub is_match: bool,
    /// It lies before the period.
    pub is_earlier: bool,
    /// How many runs it stands for in a sample. The tests count it once.
    pub weight: f64,
    pub agent: usize,
    pub user: Option<usize>,
    pub conversation: Option<usize>,
    /// Each once.
    pub attributes: Vec<usize>,
}

/// A value that stands out, and after it those that say the same.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Distinction {
    pub attributes: Vec<usize>,
    /// It was compared with the runs before the period too.
    pub needs_earlier: bool,
}

impl Distinction {
    /// For one of its attributes: how many runs have it and how many there are, of the matches and of the others.
    pub fn counts(&self, attribute: usize, runs: &[Run]) -> [(f64, f64); 2] {
        [true, false].map(|is_match| {
            let counts_earlier = self.needs_earlier && !is_match;
            let side = || runs.iter().filter(|run| run.is_match == is_match && (counts_earlier || !run.is_earlier));
            let with = side().filter(|run| run.attributes.contains(&attribute));
            (with.fold(0.0, |sum, run| sum + run.weight), side().map(|run| run.weight).sum())
        })
    }

    /// The same from 0 to 1.
    pub fn shares(&self, attribute: usize, runs: &[Run]) -> [f64; 2] {
        self.counts(attribute, runs).map(|(with, all)| with / all.max(1.0))
    }
}

/// Strongest first, without what `is_asked` for and what says the same.
///
/// What began before the period, such as a release, may be on every run of it. It is found with the earlier runs, whose
/// matches count as matches there: so a steady rate of failures blames no release.
pub fn distinctions(attributes: &[Attribute], runs: &[Run], is_asked: impl Fn(&Attribute) -> bool) -> Vec<Distinction> {
    let find = |needs_earlier: bool| {
        let sample = Sample::new(attributes, runs.iter().filter(|run| needs_earlier || !run.is_earlier).collect());
        sample.distinctions(&is_asked).into_iter().map(move |attributes| Distinction { attributes, needs_earlier })
    };
    let mut found: Vec<_> = find(false).collect();
    if runs.iter().any(|run| run.is_earlier) {
        let share = |attribute: usize, is_counted: fn(&&Run) -> bool| {
            let with = runs.iter().filter(is_counted).filter(|run| run.attributes.contains(&attribute)).count();
            with as f64 / runs.iter().filter(is_counted).count().max(1) as f64
        };
        let known: HashSet<_> = found.iter().flat_map(|one| one.attributes.clone()).collect();
        found.extend(find(true).filter(|one| {
            let first = one.attributes[0];
            let is_new = 2.0 * share(first, |run| run.is_earlier) < share(first, |run| !run.is_earlier);
            is_new && !known.contains(&first) && share(first, |run| run.is_match && !run.is_earlier) >= 0.5
        }));
    }
    let mut ranked: Vec<_> = found.into_iter().map(|one| (one.shares(one.attributes[0], runs), one)).collect();
    ranked.sort_by(|(a, _), (b, _)| (b[0] - b[1]).total_cmp(&(a[0] - a[1])));
    ranked.into_iter().take(MOST_SHOWN).map(|(_, one)| one).collect()
}

struct Sample<'a> {
    attributes: &'a [Attribute],
    runs: Vec<&'a Run>,
    /// By attribute: the runs that have it.
    holders: Vec<Vec<usize>>,
    agents: Clusters,
    senders: Clusters,
    conversations: Clusters,
}

struct Candidate {
    attribute: usize,
    /// By run.
    has: Vec<bool>,
    lead: f64,
}

impl<'a> Sample<'a> {
    fn new(attributes: &'a [Attribute], runs: Vec<&'a Run>) -> Self {
        let mut holders = vec![Vec::new(); attributes.len()];
        for (at, run) in runs.iter().enumerate() {
            run.attributes.iter().for_each(|attribute| holders[*attribute].push(at));
        }
        let has_users = runs.iter().filter_map(|run| run.user).collect::<HashSet<_>>().len() >= FEWEST_USERS;
        Self {
            agents: Clusters::of(&runs, |run| Some(run.agent)),
            senders: Clusters::of(&runs, |run| run.user.filter(|_| has_users).or(run.conversation)),
            conversations: Clusters::of(&runs, |run| run.conversation),
            attributes,
            runs,
            holders,
        }
    }

    fn distinctions(&self, is_asked: impl Fn(&Attribute) -> bool) -> Vec<Vec<usize>> {
        let testable = || (0..self.attributes.len()).filter(|at| self.holders[*at].len() >= FEWEST_RUNS);
        let field = |at: usize| (self.attributes[at].field, &self.attributes[at].key);
        let mut values = HashMap::new();
        testable().for_each(|at| *values.entry(field(at)).or_insert(0_usize) += 1);
        let is_significant = |one: &&Candidate| {
            let tests = (values.len() * values[&field(one.attribute)]) as f64;
            let by_agent = self.agents.count(&self.runs, &one.has, |_| true);
            let passes = |counts: Counts| counts.is_large() && counts.p() * tests < ERROR_RATE_OF_RUNS;
            let clusters = self.clusters_for(one);
            passes(total(&by_agent))
                && passes(Counts::evened(&by_agent))
                && clusters.p(&clusters.count(&self.runs, &one.has, |_| true)) * tests < ERROR_RATE_OF_CLUSTERS
        };
        let (asked, mut open): (Vec<_>, Vec<_>) =
            self.candidates(testable()).into_iter().partition(|one| is_asked(&self.attributes[one.attribute]));
        open.retain(|one| !asked.iter().any(|asked| self.say_the_same(one, asked)));

        let mut leaders: Vec<&Candidate> = Vec::new();
        for one in open.iter().filter(is_significant) {
            if !leaders.iter().any(|leader| self.say_the_same(one, leader)) {
                leaders.push(one);
            }
        }
        leaders.sort_by(|a, b| b.lead.total_cmp(&a.lead));
        leaders.truncate(MOST_COMPARED);
        // What only goes along with a cause, as a plan's users do, adds nothing to it.
        for at in (0..leaders.len()).rev() {
            let one = leaders[at];
            if leaders.iter().any(|other| !self.adds_to(one, other) && self.adds_to(other, one)) {
                leaders.remove(at);
            }
        }
        let mut named: HashSet<_> = leaders.iter().map(|leader| leader.attribute).collect();
        let with_same = |leader: &Candidate| {
            let same = open.iter().filter(|one| self.say_the_same(one, leader) && named.insert(one.attribute));
            [leader].into_iter().chain(same).map(|one| one.attribute).collect()
        };
        leaders.into_iter().map(with_same).collect()
    }

    /// Those that are much more common among the matches, in the order of [`GROUPING`].
    fn candidates(&self, attributes: impl Iterator<Item = usize>) -> Vec<Candidate> {
        let matches = self.runs.iter().filter(|run| run.is_match).count();
        let all = [matches, self.runs.len() - matches].map(|count| count as f64);
        let lead = |attribute: usize| {
            let holders = &self.holders[attribute];
            let these = holders.iter().filter(|at| self.runs[**at].is_match).count();
            let counts = Counts { all, with: [these, holders.len() - these].map(|count| count as f64) };
            (these >= FEWEST_RUNS && counts.is_large()).then(|| (attribute, counts.lead()))
        };
        let order = |attribute: usize| {
            let Attribute { field, key, value } = &self.attributes[attribute];
            (GROUPING.iter().position(|one| one == field), key, value)
        };
        let mut large: Vec<_> = attributes.filter_map(lead).collect();
        large.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| order(a.0).cmp(&order(b.0))));
        large.truncate(MOST_CANDIDATES);
        large.sort_by_key(|(attribute, _)| order(*attribute));
        let candidate = |(attribute, lead): (usize, f64)| {
            let mut has = vec![false; self.runs.len()];
            self.holders[attribute].iter().for_each(|at| has[*at] = true);
            Candidate { attribute, has, lead }
        };
        large.into_iter().map(candidate).collect()
    }

    /// Whether one user stands out shows in their conversations.
    fn clusters_for(&self, one: &Candidate) -> &Clusters {
        if self.attributes[one.attribute].field == Field::User { &self.conversations } else { &self.senders }
    }

    fn say_the_same(&self, a: &Candidate, b: &Candidate) -> bool {
        let holders = |one: &Candidate| &self.holders[one.attribute];
        let agree = |is_counted: &dyn Fn(&&usize) -> bool| {
            let both = holders(a).iter().filter(is_counted).filter(|at| b.has[**at]).count();
            let either = holders(a).iter().chain(holders(b)).filter(is_counted).count() - both;
            (either - both) as f64 <= DISAGREEMENT * either as f64
        };
        (a.lead - b.lead).abs() <= 2.0 * DISAGREEMENT && agree(&|_| true) && agree(&|at| self.runs[**at].is_match)
    }

    /// Whether `one` tells matches apart among the runs with `other`, or among those without it.
    fn adds_to(&self, one: &Candidate, other: &Candidate) -> bool {
        let clusters = self.clusters_for(one);
        [true, false].into_iter().any(|side| {
            let counts = clusters.count(&self.runs, &one.has, |at| other.has[at] == side);
            total(&counts).p() < ERROR_RATE_GIVEN_ANOTHER && clusters.p(&counts) < ERROR_RATE_GIVEN_ANOTHER
        })
    }
}
