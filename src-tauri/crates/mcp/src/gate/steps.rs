//! A call or a question, as a step of the connection's execution.

use serde_json::Value;
use watchdesk_model::{Classification, Risk, Status, Step, StepKind, Timestamp};

use super::notices::Refusal;
use super::recorder::Recorder;
use crate::rpc::Reply;

/// Of small letters alone, which no detector need read.
fn new_id() -> String {
    uuid::Uuid::new_v4().as_bytes().iter().map(|byte| char::from(b'a' + byte % 26)).collect()
}

/// If it is dropped before it has ended, it is recorded as cancelled.
pub struct OpenStep<'a> {
    recorder: &'a Recorder,
    step: Step,
    /// The record has it as running or waiting, so its end must follow.
    is_on_record: bool,
}

impl<'a> OpenStep<'a> {
    /// Nothing is recorded until it has a status.
    pub fn begin(
        recorder: &'a Recorder,
        kind: StepKind,
        name: &str,
        input: Option<Value>,
        parent: Option<&str>,
    ) -> Self {
        let (id, name, parent_id) = (new_id(), name.to_owned(), parent.map(str::to_owned));
        let step = Step { id, parent_id, kind, name, input, started_at: Some(Timestamp::now()), ..Step::default() };
        Self { recorder, step, is_on_record: false }
    }

    pub fn id(&self) -> &str {
        &self.step.id
    }

    pub fn note(&mut self, key: &str, value: Value) {
        self.step.attributes.insert(key.to_owned(), value);
    }

    pub fn set_risk(&mut self, risk: Risk) {
        self.step.risk = Some(risk);
    }

    pub fn protect(&mut self, fields: &[Classification]) {
        self.step.classifications.extend_from_slice(fields);
    }

    pub fn set_input(&mut self, input: Value) {
        self.step.input = Some(input);
    }

    /// For a person.
    pub fn wait(&mut self, status: Status) {
        (self.step.status, self.is_on_record) = (status, true);
        self.recorder.step(self.step.clone());
    }

    /// Nothing may be forwarded unless this succeeds.
    pub fn start(&mut self) -> Result<(), Refusal> {
        let before = std::mem::replace(&mut self.step.status, Status::Running);
        if let Err(cause) = self.recorder.admit(&self.step) {
            self.step.status = before;
            return Err(Refusal::Failed(format!("Watchdesk cannot record it: {cause}")));
        }
        self.is_on_record = true;
        Ok(())
    }

    pub fn end(mut self, reply: &Reply) {
        self.step.status = Status::Completed;
        add_reply(&mut self.step, reply);
    }

    /// For a message that has no reply.
    pub fn complete(mut self) {
        self.step.status = Status::Completed;
    }

    pub fn stop(mut self, status: Status, why: String) {
        (self.step.status, self.step.error) = (status, Some(why));
    }

    pub fn refuse(self, refusal: &Refusal) {
        let status = if matches!(refusal, Refusal::Failed(_)) { Status::Failed } else { Status::Cancelled };
        let fate = if self.step.status == Status::Running { "Stopped" } else { "Not run" };
        self.stop(status, format!("{fate}. {}", refusal.reason()));
    }
}

impl Drop for OpenStep<'_> {
    fn drop(&mut self) {
        if !self.step.status.is_finished() {
            (self.step.status, self.step.error) = (Status::Cancelled, Some("Given up before it ended.".to_owned()));
        }
        self.step.ended_at = Some(Timestamp::now());
        let step = std::mem::take(&mut self.step);
        if self.is_on_record { self.recorder.step(step) } else { self.recorder.step_if_room(step) }
    }
}

fn add_reply(step: &mut Step, reply: &Reply) {
    let value = reply.payload();
    if reply.is_error || value["isError"] == true {
        let text = value["content"].as_array().into_iter().flatten().find_map(|part| part["text"].as_str());
        let error = value["message"].as_str().or(text).unwrap_or("The server reported an error.");
        (step.status, step.error) = (Status::Failed, Some(error.to_owned()));
    }
    match value {
        Value::Null => {
            step.warning = Some("The reply went to the agent, but is not JSON that can be stored.".to_owned())
        }
        value => step.output = Some(value),
    }
}
