//! Writes down one fictional run, step by step, on its own clock.

use std::ops::Range;

use chrono::TimeDelta;
use fastrand::Rng;
use serde_json::{Value, json};
use watchdesk_model::{
    Annotation, Diagnostic, Execution, Level, Risk, Score, Status, Step, StepKind, Timestamp, Treatment,
};

/// An error is the reason why the run failed.
pub type Outcome<T = ()> = Result<T, String>;
pub type Story = fn(&mut Run) -> Outcome;

#[derive(Clone, Copy)]
pub struct Model {
    name: &'static str,
    /// Per million input tokens. Output costs four times as much.
    price: f64,
}

pub const LARGE: Model = Model { name: "atlas-large", price: 3.0 };
pub const SMALL: Model = Model { name: "atlas-mini", price: 0.4 };

/// The circumstances of a run.
#[derive(Clone, Default)]
pub struct Setting {
    /// The payment gateway is down and the large model is overloaded.
    pub outage: bool,
    /// The trade agent's faulty release is out.
    pub released: bool,
    /// The run comes to a point where it waits, and waits this long.
    pub long_wait: Option<TimeDelta>,
    /// The run asks nobody, because its request could not be answered from the inbox.
    pub unattended: bool,
    /// What the run is told about the request that it parks, and when.
    pub reply: Option<(Timestamp, Value)>,
}

pub struct Run {
    pub doc: Execution,
    pub rng: Rng,
    pub setting: Setting,
    pub now: Timestamp,
    model: Model,
    /// The steps that the next one is inside of.
    parents: Vec<String>,
    chat: Vec<Value>,
    /// Tokens in the prompt that the recorded messages do not show, such as tool definitions and documents.
    pub context_tokens: u64,
    children: Vec<Execution>,
    /// The id of the story's first run.
    story_id: String,
}

impl Run {
    /// The run that `story` tells, after the runs that it started.
    pub fn play(story: Story, id: String, start: Timestamp, mut rng: Rng, setting: Setting) -> Vec<Execution> {
        let (doc, story_id) = (begun(id.clone(), start), id);
        let (parents, chat, children) = Default::default();
        let context_tokens = rng.u64(450..1100);
        let mut run =
            Self { doc, rng, setting, now: start, model: LARGE, parents, chat, context_tokens, children, story_id };
        if let Err(error) = story(&mut run) {
            (run.doc.status, run.doc.error) = (Status::Failed, Some(error));
        }
        run.end();
        run.children.push(run.doc);
        run.children
    }

    pub fn agent(&mut self, source: &str, name: &str, agent_type: &str, revision: &str, trigger: &str) {
        let doc = &mut self.doc;
        [doc.source, doc.agent, doc.agent_type, doc.revision, doc.trigger] =
            [source, name, agent_type, revision, trigger].map(|text| Some(text.to_owned()));
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn pass(&mut self, millis: Range<i64>) {
        self.now = self.now.plus(TimeDelta::milliseconds(self.rng.i64(millis)));
    }

    pub fn annotate(&mut self, paths: &[(&str, Treatment)]) {
        let annotations = paths.iter().map(|&(path, treatment)| Annotation { path: path.into(), treatment });
        self.doc.input_agent_visibility.extend(annotations);
    }

    pub fn score(&mut self, name: &str, value: impl Into<Value>) {
        self.doc.scores.push(Score { name: name.into(), value: Some(value.into()), ..Score::default() });
    }

    /// A warning about the latest step.
    pub fn warn(&mut self, code: &str, message: &str) {
        let step_id = self.doc.steps.last().map(|step| step.id.clone());
        let (code, message) = (Some(code.into()), message.into());
        self.doc.diagnostics.push(Diagnostic { level: Level::Warning, code, message, step_id });
    }

    pub fn step(&mut self, kind: StepKind, name: &str, millis: Range<i64>) -> &mut Step {
        self.pass(2..15);
        let (index, started_at) = (self.doc.steps.len(), Some(self.now));
        self.pass(millis);
        self.doc.steps.push(Step {
            id: format!("s{}", index + 1),
            parent_id: self.parents.last().cloned(),
            kind,
            name: name.into(),
            status: Status::Completed,
            started_at,
            ended_at: Some(self.now),
            ..Step::default()
        });
        &mut self.doc.steps[index]
    }

    pub fn record(&mut self, kind: StepKind, name: &str, millis: Range<i64>, input: Value, output: Value) {
        let step = self.step(kind, name, millis);
        (step.input, step.output) = (Some(input), Some(output));
    }

    /// A step around whatever `inside` does.
    pub fn group<T>(&mut self, kind: StepKind, name: &str, inside: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let index = self.doc.steps.len();
        let id = self.step(kind, name, 1..5).id.clone();
        self.parents.push(id);
        let outcome = inside(self);
        self.parents.pop();
        self.doc.steps[index].ended_at = Some(self.now);
        outcome.map_err(|error| fail(&mut self.doc.steps[index], &error))
    }

    /// Starts a conversation with a model.
    pub fn prompt(&mut self, model: Model, system: &str, user: &str) {
        self.model = model;
        self.chat = vec![message("system", text(system)), message("user", text(user))];
    }

    pub fn model_call(&mut self, name: &str, answer: Outcome<Vec<Value>>) -> Outcome {
        let requested = self.model;
        let falls_back = requested.name == LARGE.name && self.chance(if self.setting.outage { 45 } else { 2 });
        let used = if falls_back { SMALL } else { requested };
        let tokens = |messages: &Value| messages.to_string().len() as u64 / 4;
        let (input, output) = (json!(self.chat), json!([{"role": "assistant", "parts": answer.as_ref().ok()}]));
        let (input_tokens, output_tokens) = (tokens(&input) + self.context_tokens, tokens(&output));
        let cached_tokens = (self.chat.len() > 2).then_some(input_tokens / 512 * 384);
        self.chat.push(output[0].clone());

        let least = 300 + output_tokens as i64 * 9 * if self.setting.outage { 4 } else { 1 };
        let step = self.step(StepKind::Model, name, least..least * 2);
        (step.provider, step.requested_model) = (Some("example-ai".into()), Some(requested.name.into()));
        step.input = Some(input);
        answer.map_err(|error| fail(step, &error))?;
        (step.model, step.output) = (Some(used.name.into()), Some(output));
        (step.input_tokens, step.output_tokens) = (Some(input_tokens), Some(output_tokens));
        step.cached_tokens = cached_tokens;
        step.cost = Some(((input_tokens + 4 * output_tokens) as f64 * used.price).round() / 1e6);
        if falls_back {
            self.warn("model_fallback", &format!("{} was overloaded, so {} answered.", requested.name, used.name));
        }
        Ok(())
    }

    /// The model's last word, which is also the run's conclusion.
    pub fn conclude(&mut self, name: &str, markdown: &str) -> Outcome {
        self.doc.conclusion = Some(markdown.into());
        self.model_call(name, Ok(vec![text(markdown)]))
    }

    /// The model thinks aloud and asks for tools.
    pub fn plan(&mut self, name: &str, thought: &str, calls: &[(&str, &Value)]) -> Outcome {
        let calls = calls.iter().map(|(tool, arguments)| {
            json!({"type": "tool_call", "id": format!("call_{tool}"), "name": tool, "arguments": arguments})
        });
        self.model_call(name, Ok([text(thought)].into_iter().chain(calls).collect()))
    }

    pub fn tool(&mut self, name: &str, risk: Risk, arguments: &Value, result: Outcome<Value>) -> Outcome {
        let response = result.clone().unwrap_or_else(|error| json!({"error": error}));
        let part = json!({"type": "tool_call_response", "id": format!("call_{name}"), "response": response});
        self.chat.push(message("tool", part));
        let timed_out = result.as_ref().is_err_and(|error| error.contains("timed out"));
        let step = self.step(StepKind::Tool, name, if timed_out { 10_000..10_040 } else { 90..1100 });
        (step.risk, step.input) = (Some(risk), Some(arguments.clone()));
        step.output = Some(result.map_err(|error| fail(step, &error))?);
        Ok(())
    }

    /// A call that fails and that the agent gets over.
    pub fn stumble(&mut self, name: &str, risk: Risk, arguments: &Value, error: &str) {
        self.tool(name, risk, arguments, Err(error.into())).ok();
        self.pass(400..1200);
    }

    /// Runs `each` for every item, all from the same moment.
    pub fn at_once<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        each: impl Fn(&mut Self, T) -> Outcome,
    ) -> Outcome {
        let (start, mut end) = (self.now, self.now);
        for item in items {
            self.now = start;
            each(self, item)?;
            end = end.max(self.now);
        }
        self.now = end;
        Ok(())
    }

    /// Waits for a person, or for a timer if `kind` says so. `request` has the form of `waiting_on`.
    pub fn wait(&mut self, kind: StepKind, name: &str, request: Value, answer: Value) {
        let least = self.setting.long_wait.map_or(8000, |wait| wait.num_milliseconds());
        self.record(kind, name, least..least + 40_000, request, answer);
    }

    /// Parks `request`, and returns the reply. That is null as long as there is none.
    pub fn ask(&mut self, name: &str, request: Value) -> Value {
        let (at, reply) = self.setting.reply.clone().unwrap_or((self.now, Value::Null));
        let step = self.step(StepKind::Human, name, 1..2);
        step.ended_at = step.ended_at.max(Some(at));
        (step.input, step.output) = (Some(request), Some(reply.clone()));
        self.now = self.now.max(at);
        reply
    }

    /// Hands a task to another agent, which has a run of its own.
    pub fn delegate(&mut self, name: &str, story: Story, input: Value) {
        self.start_child(name, story, input, Setting::default(), ("sub_task", true));
    }

    /// Asks another agent, and is parked until that one answers.
    pub fn consult(&mut self, name: &str, story: Story, input: Value) {
        let step = self.start_child(name, story, input, self.setting.clone(), ("consult", false));
        step.input = Some(json!({"kind": "consult", "execution_ids": [step.child_execution_id]}));
    }

    fn start_child(
        &mut self,
        name: &str,
        story: Story,
        input: Value,
        setting: Setting,
        kind: (&str, bool),
    ) -> &mut Step {
        let id = format!("{}-{}", self.doc.id, self.doc.steps.len() + 1);
        let mut runs =
            Self::play(story, id.clone(), self.now.plus(TimeDelta::milliseconds(20)), self.rng.fork(), setting);
        runs.iter_mut().for_each(|run| run.root_id = Some(self.doc.id.clone()));
        let (mut took, mut output) = (0, None);
        if let Some(child) = runs.last_mut() {
            child.parent_id = Some(self.doc.id.clone());
            (child.run_type, child.headless) = (Some(kind.0.into()), Some(kind.1));
            (child.subject, child.input) = (Some(name.into()), Some(input));
            (took, output) = (child.ended_at.map_or(0, |end| end.micros_since(self.now) / 1000), child.output.clone());
        }
        self.children.extend(runs);
        let step = self.step(StepKind::Delegation, name, took + 10..took + 60);
        (step.child_execution_id, step.output) = (Some(id), output);
        step
    }

    /// Ends this run, and after a pause begins the next of the same story.
    pub fn next_run(&mut self, pause: Range<i64>) {
        self.end();
        self.pass(pause);
        let next = begun(format!("{}-{}", self.story_id, self.children.len() + 101), self.now);
        self.children.push(std::mem::replace(&mut self.doc, next));
    }

    fn end(&mut self) {
        self.pass(20..90);
        (self.doc.ended_at, self.doc.updated_at) = (Some(self.now), Some(self.now));
    }
}

fn begun(id: String, start: Timestamp) -> Execution {
    Execution {
        id,
        status: Status::Completed,
        started_at: Some(start),
        environment: Some("production".into()),
        target: Some("live".into()),
        ..Execution::default()
    }
}

fn fail(step: &mut Step, error: &str) -> String {
    (step.status, step.error) = (Status::Failed, Some(error.into()));
    error.into()
}

pub fn text(content: &str) -> Value {
    json!({"type": "text", "content": content})
}

pub fn message(role: &str, part: Value) -> Value {
    json!({"role": role, "parts": [part]})
}
