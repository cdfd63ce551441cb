//! The tree of runs that an execution is in, and the links from one run to another.

use std::collections::{HashMap, HashSet, VecDeque};

use watchdesk_model::lineage::{Member, awaited, is_pruned, reported};
use watchdesk_model::{Execution, ExecutionId};
use watchdesk_store::{Reader, Run};

use super::Browse;
use crate::Result;
use crate::view::{Lineage, RunLink};

const MOST_RUNS: usize = 5000;
/// Every run may carry the same report of the whole tree, so it is read only from the one asked for and its nearest kin.
const MOST_REPORTS: usize = 16;
const MOST_AWAITED: usize = 100;

impl Browse {
    /// A run that is related to no other is a tree of one.
    pub fn lineage(&self, id: &ExecutionId) -> Result<Lineage> {
        let read = || self.with_run(id, |reader, run| gather(reader, run, MOST_RUNS));
        self.remasker.read(read, |lineage| lineage.rows.iter().filter_map(|row| row.run.id.clone()).collect())
    }
}

pub(super) fn has_lineage(reader: &Reader, run: &Run) -> Result<bool> {
    let alone = gather(reader, run, 1)?;
    Ok(alone.cut || alone.pruned)
}

pub(super) fn waits_for(reader: &Reader, run: &Run, head: &Execution) -> Result<Vec<RunLink>> {
    awaited(head).into_iter().take(MOST_AWAITED).filter_map(|id| link(reader, run, &Some(id)).transpose()).collect()
}

/// Prefers the run of that id in the same source.
pub(super) fn link(reader: &Reader, run: &Run, external_id: &Option<String>) -> Result<Option<RunLink>> {
    let Some(external_id) = external_id.clone() else { return Ok(None) };
    let found = reader.by_external_id(&external_id)?;
    let same_source = found.iter().find(|one| one.source == run.stored.summary.source);
    let found = same_source.or(found.first().filter(|_| found.len() == 1));
    Ok(Some(RunLink {
        external_id,
        id: found.map(|one| one.id.clone()),
        agent: found.and_then(|one| one.agent.clone()),
        status: found.map(|one| one.status),
    }))
}

/// Walks outwards from one run, ancestors first.
#[derive(Default)]
struct Walk {
    queue: VecDeque<String>,
    visited: HashSet<String>,
    /// What the source's own tree says of a run, with its place in that tree.
    reported: HashMap<String, (usize, Member)>,
    /// Where a run goes that names no parent: under a run that waits for it, or under its descendants' root.
    under: HashMap<String, String>,
    reports: usize,
    pruned: bool,
}

fn gather(reader: &Reader, run: &Run, most: usize) -> Result<Lineage> {
    let (source, start) = (&run.stored.summary.source, &run.stored.summary.external_id);
    let (mut walk, mut members) = (Walk { queue: [start.clone()].into(), ..Walk::default() }, Vec::new());
    while members.len() < most
        && let Some(id) = walk.queue.pop_front()
    {
        if walk.visited.insert(id.clone()) {
            members.push(walk.visit(reader, source, id, most)?);
        }
    }
    let cut = walk.queue.iter().any(|id| !walk.visited.contains(id));
    for member in &mut members {
        walk.complete(member);
    }
    members.sort_by_key(|member| walk.reported.get(&member.external_id).map_or(usize::MAX, |(place, _)| *place));
    Ok(Lineage::of(members).leaving_out(walk.pruned, cut))
}

impl Walk {
    fn visit(&mut self, reader: &Reader, source: &str, id: String, most: usize) -> Result<Member> {
        let missing = || (Member { external_id: id.clone(), ..Member::default() }, None);
        let (mut member, root) = reader.member(source, &id)?.unwrap_or_else(missing);
        if member.parent_id.is_none() {
            member.parent_id = reader.starter_of(source, &id)?;
        }
        if let Some(root) = root {
            for below in [Some(&id), member.parent_id.as_ref()].into_iter().flatten().filter(|below| **below != root) {
                self.under.entry(below.clone()).or_insert_with(|| root.clone());
            }
            self.queue.push_front(root);
        }
        member.parent_id.iter().for_each(|parent| self.queue.push_front(parent.clone()));
        // Runs that were visited already take up room in the answer too.
        let room = 2 * most;
        if self.queue.len() < 4 * room {
            self.queue.extend(reader.runs_started_by(source, &id, room)?);
            self.queue.extend(reader.runs_below(source, &id, room)?);
        }
        if let Some(own) = member.id.as_ref().filter(|_| self.reports < MOST_REPORTS)
            && let Some(stored) = reader.stored(own)?
        {
            self.take_report(&reader.own_fields(&stored)?);
        }
        Ok(member)
    }

    fn take_report(&mut self, head: &Execution) {
        self.reports += 1;
        self.pruned |= is_pruned(head);
        for id in awaited(head) {
            self.under.entry(id.clone()).or_insert_with(|| head.id.clone());
            self.queue.push_back(id);
        }
        for member in reported(head) {
            if !self.reported.contains_key(&member.external_id) {
                self.queue.extend(member.parent_id.iter().chain([&member.external_id]).cloned());
                self.reported.insert(member.external_id.clone(), (self.reported.len(), member));
            }
        }
    }

    /// What a run says of itself comes first, and others' word fills the gaps.
    fn complete(&self, member: &mut Member) {
        let told = self.reported.get(&member.external_id).map(|(_, told)| told.clone()).unwrap_or_default();
        let Member { parent_id, agent, run_type, subject, status, external_id, .. } = member;
        *parent_id = parent_id.take().or(told.parent_id).or_else(|| self.under.get(external_id).cloned());
        *agent = agent.take().or(told.agent);
        *run_type = run_type.take().or(told.run_type);
        *subject = subject.take().or(told.subject);
        *status = status.or(told.status);
    }
}
