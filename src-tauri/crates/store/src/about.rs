//! What each span says about its run, and a trace's own fields as they follow from that.

use std::collections::HashMap;
use std::rc::Rc;

use watchdesk_formats::otlp;
use watchdesk_model::about::{self, SpanAbout, SpanAbouts};
use watchdesk_model::exchange::Previews;
use watchdesk_model::tree::Tree;
use watchdesk_model::{Execution, Outline, Step, exchange};

use crate::columns::Columns;
use crate::{Error, Reader, Result, Run, Writer, parts};

impl Reader<'_> {
    fn span_abouts(&self, key: i64) -> Result<SpanAbouts> {
        let sql = "SELECT s.id, a.about FROM span_abouts a JOIN steps s USING (part) WHERE part BETWEEN ?1 AND ?2";
        Ok(self.all(sql, parts::range_of(key), |row| Ok((row.get(0)?, row.json(1)?)))?.into_iter().collect())
    }

    fn speaking_for_run(&self, key: i64, step: &Outline) -> Result<Option<Step>> {
        Ok(self.step_by_id(key, &step.id)?.map(otlp::speaking_for_run))
    }

    /// A trace's head with its subject, user, tags, metadata and scores.
    pub(crate) fn with_about(&self, key: i64, tree: &Tree, head: Execution) -> Result<(Previews, Execution)> {
        let spans = self.span_abouts(key)?;
        // The question and the answer are mostly one step's, which is then read once.
        let mut read = HashMap::new();
        let mut load = |step: &Outline| {
            if !read.contains_key(&step.id) {
                read.insert(step.id.clone(), self.speaking_for_run(key, step)?.map(Rc::new));
            }
            Ok::<_, Error>(read[&step.id].clone())
        };
        let head = Execution { subject: exchange::subject(tree, &spans, &mut load)?, ..head };
        let previews = Previews::of_trace(&head, tree, &spans, load)?;
        Ok((previews, about::of_trace(tree, spans).fill(head)))
    }

    /// A trace's input and output are stored once, with their steps.
    pub(crate) fn add_exchange(&self, run: &Run, head: &mut Execution) -> Result<()> {
        let (key, spans) = (run.stored.key, self.span_abouts(run.stored.key)?);
        let load = |step: Option<&Outline>| step.map_or(Ok(None), |step| self.speaking_for_run(key, step));
        load(exchange::input_step(&run.tree, &spans))?.into_iter().for_each(|step| exchange::add_input(head, step));
        load(exchange::output_step(&run.tree, &spans))?.into_iter().for_each(|step| exchange::add_output(head, step));
        Ok(())
    }

    /// The step from which a trace has its input.
    pub fn input_step<'r>(&self, run: &'r Run) -> Result<Option<&'r Outline>> {
        Ok(exchange::input_step(&run.tree, &self.span_abouts(run.stored.key)?))
    }
}

impl Writer<'_> {
    pub(crate) fn put_previews(&self, key: i64, Previews { input, output }: &Previews) -> Result<()> {
        if input.is_none() && output.is_none() {
            return self.run("DELETE FROM previews WHERE execution = ?1", [key]).map(drop);
        }
        let sql = "INSERT INTO previews VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET input = ?2, output = ?3 WHERE (input, output) IS NOT (?2, ?3)";
        self.run(sql, (key, input, output)).map(drop)
    }

    /// Whether that changed anything.
    pub(crate) fn put_about(&self, part: i64, step: &Step) -> Result<bool> {
        let about = if step.span.is_some() { otlp::about(step) } else { SpanAbout::default() };
        if about == SpanAbout::default() {
            return Ok(self.run("DELETE FROM span_abouts WHERE part = ?1", [part])? > 0);
        }
        let sql = "INSERT INTO span_abouts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET about = ?2 WHERE about <> ?2";
        Ok(self.run(sql, (part, serde_json::to_string(&about)?))? > 0)
    }
}
