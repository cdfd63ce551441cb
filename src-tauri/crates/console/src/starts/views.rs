//! What the Run screen and the command show.

use serde_json::Value;
use watchdesk_model::{Ability, Execution, ExecutionId, StartRow, StartState, marked, messages};
use watchdesk_sources::registry;
use watchdesk_sources::starting::Agent;

use super::{Starts, find};
use crate::view::{AgentChoice, NextStart, StartDraft, StartOutput, StartView};
use crate::{Result, Service};

fn is_clear(text: &str) -> bool {
    !text.contains(marked::OPEN)
}

/// What an output holds beyond the `text` that is shown, as indented JSON.
fn structured(mut output: Value, text: &str) -> Option<String> {
    let is_said = |part: &Value| part.as_str().is_some_and(|part| text.contains(part.trim()));
    // A graph's state holds the whole conversation beside its result. A list of plain texts is no conversation.
    if messages::read(&output).is_some_and(|all| all.iter().any(|message| message.role == "assistant")) {
        output.as_object_mut()?.shift_remove("messages");
    }
    let adds_nothing = match &output {
        Value::Null => true,
        Value::Object(fields) => fields.is_empty(),
        Value::Array(parts) => !text.is_empty() && parts.iter().all(is_said),
        other => is_said(other),
    };
    let is_the_text = serde_json::from_str::<Value>(text).is_ok_and(|said| said == output);
    (!adds_nothing && !is_the_text).then(|| format!("{output:#}"))
}

impl Starts {
    /// Empty where the source has no list of its agents.
    pub async fn agents(&self, source: &str) -> Result<Vec<AgentChoice>> {
        let (_, source) = self.sources.reach(source).await?;
        let Ok(source) = source.as_start() else { return Ok(Vec::new()) };
        self.choices(source.agents().await?).await
    }

    pub(super) async fn choices(&self, agents: Vec<Agent>) -> Result<Vec<AgentChoice>> {
        self.blocking(move |service| {
            let (masker, rules) = (service.keys.masker()?, service.store.read(|reader| service.masking.rules(reader))?);
            let shown = |text: String| masker.note(&text, &rules.1.everywhere(), &[], None).as_str().to_owned();
            let choice = |Agent { id, name, description }| AgentChoice {
                id: shown(id),
                name: shown(name),
                description: description.map(shown),
            };
            Ok(agents.into_iter().map(choice).collect())
        })
        .await
    }

    /// Whether the source has drafts, and yet starts only its live version.
    pub fn starts_only_live(&self, source: &str) -> Result<bool> {
        let record = self.store.read(|reader| reader.source(source))?;
        Ok(record.is_some_and(|record| registry::abilities(&record.config).contains(&Ability::LiveOnly)))
    }

    /// The latest starts on this data directory, newest first.
    pub fn starts(&self) -> Result<Vec<StartRow>> {
        Ok(self.store.read(|reader| reader.starts())?.into_iter().map(|start| start.row).collect())
    }

    /// Output that this process did not hear comes from the execution.
    pub fn start(&self, id: i64) -> Result<StartView> {
        self.store.read(|reader| {
            // The row is read first, since the last output is in place before the state moves.
            let mut row = find(reader, id)?.row;
            let heard = self.outputs.lock().get(&id).cloned().unwrap_or_default();
            let Some(stored) = row.execution_id.as_ref().map(|id| reader.stored(id)).transpose()?.flatten() else {
                let output = if row.execution_id.take().is_some() { StartOutput::default() } else { heard };
                return Ok(StartView { row, output, conversation_id: None, request_id: None });
            };
            let run = reader.own_fields(&stored)?;
            let is_completed = row.state == StartState::Completed;
            let (prose, data) = match run.output.filter(|_| is_completed) {
                Some(Value::String(prose)) => (Some(prose), None),
                data => (None, data),
            };
            let conclusion = run.conclusion.or(prose).filter(|_| is_completed);
            let text = match conclusion {
                Some(all) if heard.text.is_empty() || heard.is_cut => all,
                // The stream ended before the run did.
                Some(end) if heard.is_partial => format!("{}\n\n{end}", heard.text.trim_end()),
                _ => heard.text,
            };
            let output = StartOutput {
                asked: heard.asked.or(run.subject),
                error: heard.error.or(run.error).filter(|_| row.state == StartState::Failed),
                is_cut: heard.is_cut && !is_completed,
                result: data.and_then(|data| structured(data, &text)),
                text,
                ..heard
            };
            let requests = reader.requests_of(&stored.summary.id)?.into_iter().map(|request| request.row);
            let mut open = requests.filter(|request| request.settled_at.is_none() && row.state.follows_its_run());
            let request_id = open.next().map(|request| request.id);
            Ok(StartView { row, output, conversation_id: stored.summary.conversation_id, request_id })
        })
    }

    /// `None` if the execution's source cannot start runs. A masked value is never sent in place of the real one.
    pub fn next_start(&self, id: &ExecutionId) -> Result<Option<NextStart>> {
        self.store.read(|reader| {
            let Some(stored) = reader.stored(id)? else { return Ok(None) };
            let Some(record) = reader.source(&stored.summary.source)? else { return Ok(None) };
            let abilities = registry::abilities(&record.config);
            if !abilities.contains(&Ability::Run) {
                return Ok(None);
            }
            let Execution { input, environment, .. } = reader.own_fields(&stored)?;
            let input = input.unwrap_or_default();
            // Without it, a run from staging would be repeated in the default environment.
            let environment = environment.filter(|name| is_clear(name) && abilities.contains(&Ability::Environment));
            let (message, parameters) = match &input {
                Value::Object(_) if messages::read(&input).is_none() => (String::new(), format!("{input:#}")),
                _ => (messages::request(&input).unwrap_or_default(), String::new()),
            };
            let input_is_masked = !is_clear(&message) || !is_clear(&parameters);
            let (message, parameters) = if input_is_masked { Default::default() } else { (message, parameters) };
            let again = StartDraft {
                source: record.config.name,
                agent: stored.summary.agent.filter(|agent| is_clear(agent)).unwrap_or_default(),
                message,
                parameters,
                environment: environment.unwrap_or_default(),
                ..StartDraft::default()
            };
            let conversation = stored.summary.conversation_id.filter(|id| is_clear(id));
            let is_over = stored.summary.status.is_finished();
            let conversation = conversation.filter(|_| is_over && abilities.contains(&Ability::Continue));
            Ok(Some(NextStart { again, input_is_masked, conversation }))
        })
    }
}
