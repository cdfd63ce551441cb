//! The form of an answer or an edit, with what its run suggests.

use watchdesk_model::request::RequestId;
use watchdesk_store::{Reader, Run};

use super::{Inbox, content, find};
use crate::Result;
use crate::browse::load_step;
use crate::form::{self, Suggester};
use crate::view::Form;

const MOST_STEPS: usize = 60;

/// The latest steps first, since they led to the question.
fn read_run(suggester: &mut Suggester, reader: &Reader, run: &Run) -> Result<()> {
    for outline in run.tree.steps().rev().filter(|step| step.has_input || step.has_output).take(MOST_STEPS) {
        if suggester.is_done() {
            return Ok(());
        }
        let step = load_step(reader, run, &outline.id)?;
        suggester.read_parts(Some(&outline.name), [("output", &step.output), ("input", &step.input)]);
    }
    let head = reader.head(run)?;
    suggester.read_parts(None, [("input", &head.input), ("output", &head.output), ("messages", &head.messages)]);
    Ok(())
}

impl Inbox {
    /// For the arguments of `call`, or else for the answer. `None` if that has no schema.
    pub fn request_form(&self, id: &RequestId, call: Option<usize>) -> Result<Option<Form>> {
        let (execution, (ask, _)) = self.store.read(|reader| {
            let request = find(reader, id)?;
            content(reader, &request).map(|content| (request.row.execution_id, content))
        })?;
        let schema = call.map_or(ask.schema.as_ref(), |call| ask.calls.get(call)?.schema.as_ref());
        let mut form = schema.map(form::of);
        if let Some(Form::Drawn { root }) = &mut form {
            let mut suggester = Suggester::new(root);
            suggester.read_parts(None, [("question", &ask.value)]);
            if let Some(execution) = execution.filter(|_| !suggester.is_done()) {
                self.browse.with_run(&execution, |reader, run| read_run(&mut suggester, reader, run))?;
            }
        }
        Ok(form)
    }
}
