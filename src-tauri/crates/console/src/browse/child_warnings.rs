//! What went wrong in the runs below one run, which may itself have completed without a word of it.

use std::collections::{HashSet, VecDeque};

use watchdesk_model::lineage::{awaited, reported};
use watchdesk_model::{Diagnostic, Execution, ExecutionId, Level, Status, Summary};
use watchdesk_store::{Reader, Run};

use crate::Result;
use crate::view::{ChildWarning, ChildWarnings, RunLink};

const MOST_RUNS: usize = 2000;
const MOST_WARNINGS: usize = 200;

pub(super) fn child_warnings(reader: &Reader, run: &Run, head: &Execution) -> Result<ChildWarnings> {
    let Summary { source, external_id, .. } = &run.stored.summary;
    let (told, mut entries) = (reported(head), Vec::new());
    let mut queue = VecDeque::from_iter([external_id.clone()].into_iter().chain(awaited(head)));
    let mut visited = HashSet::new();
    while let Some(id) = queue.pop_front() {
        if !visited.insert(id.clone()) {
            continue;
        }
        if visited.len() > MOST_RUNS || entries.len() > MOST_WARNINGS {
            break;
        }
        queue.extend(reader.runs_started_by(source, &id, MOST_RUNS)?);
        queue.extend(reader.runs_below(source, &id, MOST_RUNS)?);
        queue.extend(told.iter().filter(|one| one.parent_id.as_ref() == Some(&id)).map(|one| one.external_id.clone()));
        if let Some(own_id) =
            reader.member(source, &id)?.and_then(|(member, _)| member.id).filter(|_| id != *external_id)
        {
            entries.extend(warnings_of(reader, &own_id)?);
        }
    }
    let cut = visited.len() > MOST_RUNS || entries.len() > MOST_WARNINGS;
    entries.truncate(MOST_WARNINGS);
    Ok(ChildWarnings { entries, cut })
}

fn warnings_of(reader: &Reader, id: &ExecutionId) -> Result<Vec<ChildWarning>> {
    let Some(stored) = reader.stored(id)? else { return Ok(Vec::new()) };
    let Summary { external_id, agent, status, error, warning_count, error_count, .. } = stored.summary.clone();
    let mut all = if warning_count + error_count > 0 { reader.own_fields(&stored)?.diagnostics } else { Vec::new() };
    all.retain(|one| one.level != Level::Info);
    if status == Status::Failed && all.iter().all(|one| one.level != Level::Error) {
        let message = error.unwrap_or_else(|| "The run failed.".to_owned());
        all.push(Diagnostic { level: Level::Error, code: None, message, step_id: None });
    }
    let run = RunLink { external_id, id: Some(id.clone()), agent, status: Some(status) };
    Ok(all.into_iter().map(|diagnostic| ChildWarning { run: run.clone(), diagnostic }).collect())
}
