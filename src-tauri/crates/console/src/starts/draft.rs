//! Checks what a person typed against what its source takes.

use serde::de::DeserializeOwned;
use serde_json::Value;
use watchdesk_model::marked;
use watchdesk_model::source::Ability;
use watchdesk_model::start::Target;
use watchdesk_sources::registry;
use watchdesk_sources::starting::NewRun;
use watchdesk_store::SourceRecord;

use crate::view::StartDraft;
use crate::{Error, Result};

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn json<T: DeserializeOwned>(text: &str, field: &str, shape: &str) -> Result<Option<T>> {
    let Some(text) = given(text) else { return Ok(None) };
    if let Err(error) = serde_json::from_str::<Value>(&text) {
        return Err(Error::Invalid(format!("not valid JSON in {field}: {error}")));
    }
    // The parser's own message would quote the value.
    serde_json::from_str::<T>(&text).map(Some).map_err(|_| Error::Invalid(format!("{field} must be {shape}")))
}

/// The draft as its source will get it.
pub(super) fn read(draft: &StartDraft, record: &SourceRecord) -> Result<(NewRun, Option<Target>)> {
    let (name, abilities) = (&record.config.name, registry::abilities(&record.config));
    let target = abilities.contains(&Ability::Target).then(|| draft.target.unwrap_or_default());
    let start = NewRun {
        agent: draft.agent.trim().to_owned(),
        agent_name: draft.agent.trim().to_owned(),
        message: given(&draft.message).map(|_| draft.message.clone()),
        parameters: json(&draft.parameters, "the parameters", "a JSON object")?,
        conversation: given(&draft.conversation),
        attachments: json(&draft.attachments, "the attachments", "a JSON list of objects")?,
        chat_user: json(&draft.chat_user, "the chat user", "a JSON object")?,
        environment: given(&draft.environment),
        target: target.map(|target| target.to_string()),
    };
    let target = target.or(abilities.contains(&Ability::LiveOnly).then_some(Target::Live));
    let needs = [
        (Ability::Run, true, "start runs"),
        (Ability::Continue, start.conversation.is_some(), "continue a conversation"),
        (Ability::Attachments, start.attachments.is_some(), "take attachments"),
        (Ability::ChatUser, start.chat_user.is_some(), "take a chat user"),
        (Ability::Environment, start.environment.is_some(), "take an environment"),
    ];
    let lacking = needs.iter().find(|(ability, is_needed, _)| *is_needed && !abilities.contains(ability));
    let fault = if let Some((.., what)) = lacking {
        format!("the source `{name}` cannot {what}")
    } else if draft.target.is_some() && target.is_none() {
        format!("the source `{name}` has no draft and live versions to choose from; leave the target out")
    } else if draft.target.is_some() && draft.target != target {
        format!("the source `{name}` runs only its live version from here")
    } else if start.agent.is_empty() {
        "name the agent to run".to_owned()
    } else if start.message.is_none() && start.parameters.is_none() {
        "give a message or parameters".to_owned()
    } else if draft.conversation.contains(marked::OPEN) || draft.conversation.contains("[masked:") {
        "a conversation whose id is masked can be continued only by its real id".to_owned()
    } else {
        return Ok((start, target));
    };
    Err(Error::Invalid(fault))
}
