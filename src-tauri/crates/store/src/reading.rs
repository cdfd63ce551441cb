//! Reads one execution.

use std::collections::HashSet;

use watchdesk_model::outcome::span_status;
use watchdesk_model::tree::{Node, Tree};
use watchdesk_model::{Execution, Step, damage, dating, tool_result};

use crate::remains::if_readable;
use crate::search::{self, Search};
use crate::{Reader, Result, Stored, chunks, parts, steps};

/// An execution's tree.
#[derive(Debug)]
pub struct Run {
    pub stored: Stored,
    pub tree: Tree,
}

impl Reader<'_> {
    pub fn open_run(&self, stored: Stored) -> Result<Run> {
        let mut tree = steps::tree(self.step_rows(stored.key)?);
        for Node { step, .. } in tree.nodes.iter_mut().filter(|node| node.step.span.is_some()) {
            step.status = span_status(step.status, stored.summary.status);
        }
        Ok(Run { tree, stored })
    }

    /// The execution without its steps, in marked text.
    pub fn head(&self, run: &Run) -> Result<Execution> {
        let mut head = self.own_fields(&run.stored)?;
        if head.is_trace() {
            head.status = run.stored.summary.status;
            self.add_exchange(run, &mut head)?;
        }
        Ok(head)
    }

    /// What is stored of the execution itself, without anything that a trace borrows from its steps.
    pub fn own_fields(&self, stored: &Stored) -> Result<Execution> {
        let mut head = self.head_or_remains(stored.key)?;
        if self.is_damaged(stored) && !head.is_remains() {
            head.diagnostics.insert(0, damage::warning());
        }
        if stored.clock_ahead {
            dating::warn(&mut head, stored.summary.from_future);
        }
        Ok(head)
    }

    /// The execution as it is stored, with some of its steps.
    pub fn with_steps(&self, run: &Run, nodes: &[Node]) -> Result<Execution> {
        let steps = nodes.iter().filter_map(|node| self.step(run, &node.step.id).transpose()).collect::<Result<_>>()?;
        Ok(Execution { steps, ..self.own_fields(&run.stored)? })
    }

    pub fn step(&self, run: &Run, step_id: &str) -> Result<Option<Step>> {
        let mut step = self.step_by_id(run.stored.key, step_id)?;
        // An earlier version, or a log record, may have left this unsaid.
        step.iter_mut().for_each(tool_result::fail_by_result);
        if let Some(step) = step.as_mut().filter(|step| step.span.is_some()) {
            step.status = span_status(step.status, run.stored.summary.status);
        }
        Ok(step)
    }

    /// The ids of the indexed steps that hold a word or a phrase.
    pub fn steps_holding(&self, run: &Run, text: &str) -> Result<Vec<String>> {
        let Some(Search { expression, phrase }) = Search::of(text) else { return Ok(Vec::new()) };
        let (first, last) = parts::range_of(run.stored.key);
        let mut hits = HashSet::new();
        for part in self.matching_parts(&expression, Some(run.stored.key))? {
            let has = |phrase: &String| {
                if_readable(self.required_line(part).and_then(|line| search::part_has(part, &line, phrase)))
            };
            if phrase.as_ref().map_or(Ok(Some(true)), has)? == Some(true) {
                hits.insert(part);
            }
        }
        let in_chunks = hits.iter().any(|part| parts::is_chunk(*part));
        let refers_to_hit = |part| -> Result<bool> {
            Ok(chunks::references(part, &self.line(part)?.unwrap_or_default()).any(|(chunk, _)| hits.contains(&chunk)))
        };
        let sql = "SELECT part, id FROM steps WHERE part BETWEEN ?1 AND ?2";
        let mut holding = Vec::new();
        for (part, id) in self.all(sql, (first, last), |row| Ok((row.get(0)?, row.get(1)?)))? {
            if hits.contains(&part) || (in_chunks && refers_to_hit(part)?) {
                holding.push(id);
            }
        }
        Ok(holding)
    }
}
