//! Reads one execution.

use std::collections::HashMap;

use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, Step, trace};

use crate::search::Search;
use crate::{Reader, Result, Stored, parts};

/// An execution's tree, with the way to each step's payloads.
#[derive(Debug)]
pub struct Run {
    pub stored: Stored,
    pub tree: Tree,
    /// By step id.
    parts: HashMap<String, i64>,
}

impl Reader<'_> {
    pub fn open_run(&self, stored: Stored) -> Result<Run> {
        let rows = self.step_rows(stored.key)?;
        let parts = rows.iter().map(|row| (row.outline.id.clone(), row.part)).collect();
        Ok(Run { stored, tree: Tree::build(rows.into_iter().map(|row| row.outline).collect()), parts })
    }

    /// The execution without its steps, in marked text.
    pub fn head(&self, run: &Run) -> Result<Execution> {
        let mut head = self.own_fields(&run.stored)?;
        if head.is_trace() {
            head.status = run.stored.summary.status;
            let load = |step: Option<&watchdesk_model::Outline>| step.map_or(Ok(None), |step| self.step(run, &step.id));
            load(trace::input_step(&run.tree))?.into_iter().for_each(|step| trace::add_input(&mut head, step));
            load(trace::output_step(&run.tree))?.into_iter().for_each(|step| trace::add_output(&mut head, step));
        }
        Ok(head)
    }

    /// What is stored of the execution itself, without anything that a trace borrows from its steps.
    pub fn own_fields(&self, stored: &Stored) -> Result<Execution> {
        self.part(parts::head_of(stored.key))
    }

    /// The execution as it is stored, with its steps in tree order.
    pub fn whole(&self, run: &Run) -> Result<Execution> {
        let steps = run.tree.steps().filter_map(|step| self.step(run, &step.id).transpose()).collect::<Result<_>>()?;
        Ok(Execution { steps, ..self.own_fields(&run.stored)? })
    }

    pub fn step(&self, run: &Run, step_id: &str) -> Result<Option<Step>> {
        run.parts.get(step_id).map(|part| self.part(*part)).transpose()
    }

    /// The ids of the indexed steps that hold a word or a phrase.
    pub fn steps_holding(&self, run: &Run, text: &str) -> Result<Vec<String>> {
        let Some(Search { expression, phrase }) = Search::of(text) else { return Ok(Vec::new()) };
        let (first, last) = parts::range_of(run.stored.key);
        let hits = Search::sql("?1", "?2");
        let sql = format!(
            "SELECT id FROM steps WHERE part IN (SELECT search.rowid {hits} AND search.rowid BETWEEN ?3 AND ?4)"
        );
        self.all(&sql, (expression, phrase, first, last), |row| row.get(0))
    }
}
