//! Which failure ended a run. Most runs that fail also hold others: an attempt that a retry made good, an error that the
//! model worked around, or a clean-up that failed afterwards.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::tree::Tree;
use crate::{Diagnostic, Execution, Level, Outline, Status, StepKind, Timestamp, exception, marked, search};

/// Words that name nothing but tidying up.
const CLEAN_UP: [&str; 6] = ["cleanup", "teardown", "rollback", "finally", "dispose", "compensat"];
/// Words that name tidying up if a failure came before, and may name the work itself otherwise.
const AFTERMATH: [&str; 15] = [
    "close",
    "release",
    "unlock",
    "shutdown",
    "flush",
    "disconnect",
    "delete",
    "remove",
    "undo",
    "revert",
    "notify",
    "alert",
    "stop",
    "kill",
    "terminate",
];
/// With one of these, such a word names tidying up for certain.
const RESOURCES: [&str; 12] = [
    "session",
    "connection",
    "browser",
    "sandbox",
    "container",
    "client",
    "stream",
    "socket",
    "pool",
    "lock",
    "temp",
    "tmp",
];
/// Whole words for steps that follow a failure as well as a success, and so do not show that the work went on.
const BOOKKEEPING: [&str; 6] = ["log", "logs", "logging", "audit", "metrics", "telemetry"];
/// Whole words that, with a number or without, tell one attempt's name from another's.
const ATTEMPT: [&str; 3] = ["attempt", "retry", "try"];

/// Each is held against every failed step.
const MOST_DIAGNOSTICS: usize = 100;

/// Where the reason for a failure is written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reason<'a> {
    /// In the run's `error`, or in one of its diagnostics.
    Run(&'a str),
    Step(&'a Outline),
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Blame<'a> {
    /// The index of the step where it went wrong. `None` if it went wrong in none of them.
    pub step: Option<usize>,
    pub reason: Option<Reason<'a>>,
}

impl<'a> Blame<'a> {
    /// Nothing is blamed for a run that did not fail, though it may have an error.
    pub fn of(head: &'a Execution, tree: &'a Tree) -> Self {
        let own = head.error.as_deref().filter(|error| !error.trim().is_empty());
        if head.status != Status::Failed {
            return Self { step: None, reason: own.map(Reason::Run) };
        }
        let errors = head.diagnostics.iter().filter(|one| own.is_none() && one.level == Level::Error);
        let errors: Vec<_> = errors.take(MOST_DIAGNOSTICS).map(|one| (one, Wording::of(&one.message))).collect();
        // A diagnostic about a failed step counts only if that step is to blame.
        let mut general: Vec<_> = errors.iter().collect();
        for step in tree.steps().filter(|step| step.status == Status::Failed && !errors.is_empty()) {
            let is_about = is_about(step);
            general.retain(|one| !is_about(one));
        }
        let general = general.into_iter().map(|(one, _)| one.message.as_str());
        let stated =
            own.or_else(|| general.min_by_key(|text| has_word(text, &["retrying"]) || has_word(text, &CLEAN_UP)));

        let path = Failures::of(tree, stated).path();
        let inside_out = || path.iter().rev().map(|at| &tree.nodes[*at].step);
        let diagnosed = |step| {
            let is_about = is_about(step);
            errors.iter().find(|one| is_about(one)).map(|(one, _)| one.message.as_str())
        };
        let of_run = stated.or_else(|| inside_out().find_map(diagnosed)).map(Reason::Run);
        let of_step = || inside_out().find(|step| step.error.is_some()).map(Reason::Step);
        Self { step: path.last().copied(), reason: of_run.or_else(of_step) }
    }

    /// The reason on one line.
    pub fn headline(&self) -> Option<String> {
        match self.reason? {
            Reason::Run(text) => Some(exception::headline(text)),
            Reason::Step(step) => step.error.clone(),
        }
    }
}

fn is_about(step: &Outline) -> impl Fn(&(&Diagnostic, Wording)) -> bool {
    let error = step.error.as_deref().map(Wording::of);
    move |(diagnostic, wording)| match &diagnostic.step_id {
        Some(id) => *id == step.id,
        None => error.as_ref().is_some_and(|error| error.repeats(wording)),
    }
}

/// Whether a word of `text` starts with one of `starts`, also as `cleanUp` or `clean_up`.
fn has_word(text: &str, starts: &[&str]) -> bool {
    let words = search::spaced(text).replace(" up ", "up ").replace(" down ", "down ").replace(" back ", "back ");
    words.split(' ').any(|word| starts.iter().any(|start| word.starts_with(start)))
}

fn is_clean_up(name: &str) -> bool {
    has_word(name, &CLEAN_UP) || (has_word(name, &AFTERMATH) && has_word(name, &RESOURCES))
}

fn is_work(name: &str) -> bool {
    let keeps_books = search::spaced(name).split(' ').any(|word| BOOKKEEPING.contains(&word));
    !(keeps_books || has_word(name, &CLEAN_UP) || has_word(name, &AFTERMATH))
}

/// `fetch (attempt 2)` as `fetch`. Other numbers stay: page 2 is no retry of page 1.
fn without_attempt(name: &str) -> String {
    let spaced = search::spaced(name);
    let counts = spaced.split(' ').any(|word| ATTEMPT.contains(&word));
    let is_counter = |word: &&str| counts && (ATTEMPT.contains(word) || word.bytes().all(|b| b.is_ascii_digit()));
    spaced.split_whitespace().filter(|word| !is_counter(word)).collect::<Vec<_>>().join(" ")
}

/// An error's words without its class, which each layer spells in its own way.
struct Wording(String);

impl Wording {
    fn of(error: &str) -> Self {
        let line = marked::render(&exception::headline(error)).into_owned();
        // The last word of a shortened line may be cut.
        let line = line.strip_suffix('…').and_then(|cut| cut.rsplit_once(' ')).map_or(&*line, |(whole, _)| whole);
        let class_end = line.find([':', '(']).filter(|end| exception::message(&line[..*end]).is_some());
        Self(search::spaced(class_end.map_or(line, |end| &line[end..])))
    }

    /// One is the other, or quotes it. A lone word such as "failed" is in too many errors to prove that.
    fn repeats(&self, other: &Self) -> bool {
        let (short, long) = if self.0.len() <= other.0.len() { (&self.0, &other.0) } else { (&other.0, &self.0) };
        let words = short.split_whitespace().count();
        (words > 0 && short == long) || (words > 1 && long.contains(short))
    }
}

/// A place in the order of events: a time if all steps have one, and then a place in the tree.
type Moment = (Option<Timestamp>, usize);

/// What another attempt at a step has in common with it.
#[derive(PartialEq, Eq, Hash)]
enum Attempt {
    Named(StepKind, String),
    /// A fallback calls another model from the same place.
    ModelUnder(Option<usize>),
}

struct Failures<'a> {
    tree: &'a Tree,
    is_timed: bool,
    has_stated: bool,
    /// The failed steps whose error the run gives as its own, in tree order.
    echoes: Vec<usize>,
    last_attempt: HashMap<Attempt, Moment>,
    last_answer: Option<Moment>,
    /// The start of the last step that completed and was no tidying up.
    last_work: Option<Moment>,
}

/// The lesser is the likelier cause, field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Suspect {
    is_unquoted: bool,
    was_retried: bool,
    is_clean_up: bool,
    was_handled: bool,
    /// Set if the work went on after it. Of such failures, the run outlived the earlier ones for longer.
    outlived: Option<Reverse<Moment>>,
    is_aftermath: bool,
    /// What fails after an unhandled failure is mostly its consequence.
    end: Moment,
    index: usize,
}

impl<'a> Failures<'a> {
    fn of(tree: &'a Tree, stated: Option<&str>) -> Self {
        let stated = stated.map(Wording::of);
        let mut all = Self {
            tree,
            is_timed: tree.steps().all(|step| step.started_at.is_some()),
            has_stated: stated.is_some(),
            echoes: Vec::new(),
            last_attempt: HashMap::new(),
            last_answer: None,
            last_work: None,
        };
        for (at, step) in tree.steps().enumerate() {
            let start = (step.started_at.filter(|_| all.is_timed), at);
            if step.status == Status::Failed && quotes(stated.as_ref(), step) {
                all.echoes.push(at);
            }
            if matches!(step.status, Status::Failed | Status::Completed) {
                for attempt in all.attempts(at) {
                    all.last_attempt.entry(attempt).and_modify(|last| *last = start.max(*last)).or_insert(start);
                }
            }
            if step.status == Status::Completed && step.kind == StepKind::Model {
                all.last_answer = all.last_answer.max(Some(start));
            }
            if step.status == Status::Completed && is_work(&step.name) {
                all.last_work = all.last_work.max(Some(start));
            }
        }
        all
    }

    fn attempts(&self, at: usize) -> impl Iterator<Item = Attempt> + use<> {
        let node = &self.tree.nodes[at];
        let named =
            (!node.step.name.is_empty()).then(|| Attempt::Named(node.step.kind, without_attempt(&node.step.name)));
        named.into_iter().chain((node.step.kind == StepKind::Model).then_some(Attempt::ModelUnder(node.parent)))
    }

    /// The failed steps that the error passed through, from the outermost to the one where it arose.
    fn path(&self) -> Vec<usize> {
        let (mut path, mut has_error) = (Vec::new(), self.has_stated);
        while let Some(next) = self.culprit_in(path.last().copied(), has_error) {
            has_error |= self.tree.nodes[next].step.error.is_some();
            path.push(next);
        }
        path
    }

    /// Among the outermost failed steps inside `outer`. With `has_error`, that has an explanation without them.
    fn culprit_in(&self, outer: Option<usize>, has_error: bool) -> Option<usize> {
        let nodes = &self.tree.nodes;
        let own = outer.and_then(|outer| nodes[outer].step.error.as_deref()).map(Wording::of);
        let (mut at, end) = outer.map_or((0, nodes.len()), |outer| (outer + 1, nodes[outer].end));
        let (mut suspects, mut completed_until) = (Vec::new(), 0);
        while at < end {
            let node = &nodes[at];
            if node.step.status == Status::Failed {
                suspects.push(self.suspect(at, own.as_ref(), at < completed_until));
            } else if node.step.status == Status::Completed {
                completed_until = completed_until.max(node.end);
            }
            at = if node.step.status == Status::Failed { node.end } else { at + 1 };
        }
        let is_cleared = |one: &Suspect| one.was_retried || (has_error && (one.is_clean_up || one.was_handled));
        suspects.retain(|one| !one.is_unquoted || !is_cleared(one));
        if let Some(first) = suspects.iter_mut().filter(|one| !one.was_handled).min_by_key(|one| one.end) {
            first.is_aftermath = false;
        }
        suspects.into_iter().min().map(|one| one.index)
    }

    fn suspect(&self, index: usize, outer_error: Option<&Wording>, in_completed_step: bool) -> Suspect {
        let node = &self.tree.nodes[index];
        let end = (node.step.ended_at.max(node.step.started_at).filter(|_| self.is_timed), node.end - 1);
        let next_echo = self.echoes.get(self.echoes.partition_point(|at| *at < index));
        Suspect {
            is_unquoted: !(next_echo.is_some_and(|at| *at < node.end) || quotes(outer_error, &node.step)),
            was_retried: self.attempts(index).any(|attempt| self.last_attempt.get(&attempt) > Some(&end)),
            is_clean_up: is_clean_up(&node.step.name),
            was_handled: in_completed_step || self.last_answer > Some(end),
            is_aftermath: has_word(&node.step.name, &AFTERMATH),
            outlived: (self.last_work > Some(end)).then_some(Reverse(end)),
            end,
            index,
        }
    }
}

fn quotes(error: Option<&Wording>, step: &Outline) -> bool {
    error.zip(step.error.as_deref()).is_some_and(|(error, own)| error.repeats(&Wording::of(own)))
}
