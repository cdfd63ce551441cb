//! Which of a run's messages only repeat earlier runs. People do say the same thing twice and ask for a turn again, so
//! equal words alone prove nothing.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::transcript::RunMessages;
use super::{Content, Message};
use crate::marked;

/// This many spoken messages in a row do not recur by chance.
const LONG: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Asking,
    Answering,
    System,
    Tool,
}

/// What a run is held against. The nearer it is, the shorter a match that proves a history.
#[derive(Clone, Copy)]
enum Earlier {
    /// The latest run, or the latest of the same agent.
    PreviousRun,
    Transcript,
    OlderRun,
}

/// A message, reduced to what recognises it in another run.
#[derive(Debug, Clone, Copy)]
pub(super) struct Print {
    side: Side,
    pub body: u64,
    id: Option<u64>,
    at: Option<u64>,
    name: Option<u64>,
    /// The id of its first tool call.
    call: Option<u64>,
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Print {
    pub fn of(message: &Message) -> Self {
        let prose = message.prose();
        let side = match message.role.as_str() {
            "system" => Side::System,
            "tool" => Side::Tool,
            "assistant" if prose.is_none() => Side::Tool,
            "assistant" => Side::Answering,
            _ => Side::Asking,
        };
        // A history often keeps a message's words and drops its reasoning and its calls.
        let body = prose.unwrap_or_else(|| format!("{:?}", message.parts));
        let body = hashed((side, marked::render_with(body.trim(), |mask| mask.fingerprint.clone())));
        let call = message.parts.iter().find_map(|part| match part {
            Content::ToolCall { id, .. } => id.as_ref().map(hashed),
            _ => None,
        });
        let [id, at, name] = [&message.id, &message.at, &message.name].map(|text| text.as_ref().map(hashed));
        Self { side, body, id, at, name, call }
    }

    fn is_spoken(&self) -> bool {
        matches!(self.side, Side::Asking | Side::Answering)
    }

    /// Ids are left out here, because some frameworks give a history new ones in every run.
    fn may_be(&self, other: &Self) -> bool {
        let agree = |ours: Option<u64>, theirs| ours.zip(theirs).is_none_or(|(ours, theirs)| ours == theirs);
        self.body == other.body && agree(self.at, other.at) && agree(self.name, other.name)
    }

    fn has_other_id(&self, other: &Self) -> bool {
        self.id.zip(other.id).is_some_and(|(ours, theirs)| ours != theirs)
    }

    /// What proves two messages to be one, wherever they stand.
    fn proofs(&self) -> impl Iterator<Item = u64> {
        let system = (self.side == Side::System).then_some(0);
        let when = self.at.filter(|_| self.id.is_none()).map(|at| hashed((at, self.name)));
        [self.id, when, system].into_iter().flatten().map(|mark| self.body ^ mark)
    }
}

/// A run's messages, reduced to what recognises them in another run.
#[derive(Debug, Clone, Default)]
pub struct Prints {
    agent: Option<String>,
    all: Vec<Print>,
    /// The indexes of the spoken ones.
    spoken: Vec<usize>,
    own_from: usize,
    is_paused: bool,
}

impl Prints {
    pub fn of(run: &RunMessages, agent: Option<String>) -> Self {
        let mut prints = Self { agent, own_from: run.own_from, is_paused: run.is_paused, ..Self::default() };
        run.messages.iter().for_each(|message| prints.push(Print::of(message)));
        prints
    }

    /// For each message, whether the runs `before` this one, oldest first, hold it already.
    pub fn repeats(&self, before: &[Self]) -> Vec<bool> {
        let (mut shown, mut proofs) = (Self::default(), HashSet::new());
        for (index, earlier) in before.iter().enumerate() {
            let repeated = earlier.among(&before[..index], &shown, &proofs);
            earlier.all.iter().zip(repeated).filter(|(_, repeated)| !repeated).for_each(|(new, _)| shown.push(*new));
            proofs.extend(earlier.all.iter().flat_map(Print::proofs));
        }
        self.among(before, &shown, &proofs)
    }

    fn push(&mut self, print: Print) {
        self.spoken.extend(print.is_spoken().then_some(self.all.len()));
        self.all.push(print);
    }

    fn said(&self, nth: usize) -> &Print {
        &self.all[self.spoken[nth]]
    }

    fn questions(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.spoken.iter().copied().filter(|at| self.all[*at].side == Side::Asking)
    }

    /// `shown` is the transcript of the runs `before`.
    fn among(&self, before: &[Self], shown: &Self, proofs: &HashSet<u64>) -> Vec<bool> {
        let is_proven = |print: &Print| print.proofs().any(|proof| proofs.contains(&proof));
        let mut repeated: Vec<_> = self.all.iter().map(is_proven).collect();
        let last_proven = self.all.iter().zip(&repeated).rposition(|(one, proven)| *proven && one.side != Side::System);
        // A run's last question and all that follows are its own, unless something proves otherwise.
        let history_end = self.questions().next_back().unwrap_or(0).max(last_proven.unwrap_or(0));

        let spoke = || before.iter().rev().filter(|earlier| !earlier.spoken.is_empty());
        let previous = [spoke().next(), spoke().find(|earlier| earlier.agent == self.agent)];
        let end = history_end.min(self.own_from);
        self.mark(shown, Earlier::Transcript, end, &mut repeated);
        for earlier in spoke() {
            if previous.iter().flatten().any(|one| std::ptr::eq(*one, earlier)) {
                let end = if self.carries_on(earlier) { self.own_from } else { end };
                self.mark(earlier, Earlier::PreviousRun, end, &mut repeated);
            } else {
                self.mark(earlier, Earlier::OlderRun, end, &mut repeated);
            }
        }
        repeated
    }

    /// Tells whether a message of this run may be one of `earlier`. One id that both have shows that ids are kept.
    fn matcher(&self, earlier: &Self) -> impl Fn(&Print, &Print) -> bool + use<> {
        let theirs: HashSet<_> = earlier.all.iter().filter_map(|print| Some((print.id?, print.body))).collect();
        let keeps_ids = self.all.iter().any(|print| print.id.is_some_and(|id| theirs.contains(&(id, print.body))));
        move |ours, theirs| ours.may_be(theirs) && !(keeps_ids && ours.has_other_id(theirs))
    }

    /// Whether it takes up the last turn of `earlier`, which a retry would not.
    fn carries_on(&self, earlier: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (self.questions().next_back(), earlier.questions().next_back()) else {
            return false;
        };
        let (turn, earlier_turn) = (&self.all[ours..self.own_from.max(ours)], &earlier.all[theirs..]);
        let may_be = self.matcher(earlier);
        let holds_turn = turn.len() >= earlier_turn.len() && turn.iter().zip(earlier_turn).all(|(a, b)| may_be(a, b));
        let resumes_call = || {
            let has_more = self.all.len() - ours > earlier_turn.len();
            has_more && turn.iter().zip(earlier_turn).any(|(a, b)| a.call.is_some() && a.call == b.call)
        };
        // With one question twice in a row, it could as well be a third time.
        let holds_several_exchanges = || {
            let has_other_question = self.questions().nth_back(1).is_some_and(|at| self.all[at].body != turn[0].body);
            has_other_question
                && turn.len() > earlier_turn.len()
                && earlier_turn.last().is_some_and(|last| last.side == Side::Answering)
                && earlier.questions().count() > 1
                && self.questions().count() == earlier.questions().count()
        };
        holds_turn && (earlier.is_paused || resumes_call() || holds_several_exchanges())
    }

    /// Marks the stretches before `end` that `earlier` holds: one that opens this run, and one that closes its history.
    fn mark(&self, earlier: &Self, kind: Earlier, end: usize, repeated: &mut [bool]) {
        let (ours, theirs) = (self.spoken.partition_point(|at| *at < end), earlier.spoken.len());
        let may_be = self.matcher(earlier);
        let agree = |(ours, theirs): &(usize, usize)| may_be(self.said(*ours), earlier.said(*theirs));
        let (mut from, mut length) = (0, 0);
        for start in 0..theirs {
            let found = (0..ours).zip(start..theirs).take_while(agree).count();
            let (goes_on, branches) = (start + found == theirs, start == 0 && found > 1);
            let is_history = match kind {
                Earlier::PreviousRun => goes_on || branches,
                Earlier::Transcript => goes_on,
                Earlier::OlderRun => false,
            };
            let is_said_again = found == 1 && self.said(0).has_other_id(earlier.said(start));
            if found > length && !is_said_again && (is_history || found >= LONG) {
                (from, length) = (start, found);
            }
            if length == ours || goes_on {
                break;
            }
        }
        self.mark_stretch(0..length, earlier, from, end, repeated);
        // An old message may read differently now, or have become a summary.
        let closing = (length..ours).rev().zip((from + length..theirs).rev()).take_while(agree).count();
        if closing >= LONG {
            self.mark_stretch(ours - closing..ours, earlier, theirs - closing, end, repeated);
        }
    }

    /// Marks spoken messages, and those calls and results around them that `earlier` has from there on.
    fn mark_stretch(
        &self,
        spoken: std::ops::Range<usize>,
        earlier: &Self,
        from: usize,
        end: usize,
        marks: &mut [bool],
    ) {
        if spoken.is_empty() {
            return;
        }
        let around = |run: &Self, first: usize, next: usize| {
            let start = first.checked_sub(1).map_or(0, |previous| run.spoken[previous] + 1);
            start..run.spoken.get(next).copied().unwrap_or(run.all.len())
        };
        let mut tools = HashMap::new();
        for print in earlier.all[around(earlier, from, from + spoken.len())].iter().filter(|one| one.side == Side::Tool)
        {
            *tools.entry(print.body).or_insert(0) += 1;
        }
        for at in around(self, spoken.start, spoken.end).take_while(|at| *at < end) {
            let held = tools.get_mut(&self.all[at].body).filter(|left| **left > 0).map(|left| *left -= 1);
            marks[at] |= self.all[at].is_spoken() || held.is_some();
        }
    }
}
