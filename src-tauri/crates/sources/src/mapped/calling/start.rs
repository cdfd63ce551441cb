//! Starts a run with the mapping's call, and tells how it went.

use serde_json::Value;
use watchdesk_formats::own::scalar;
use watchdesk_model::{Status, Word};

use super::caller::tool_failed;
use super::source::Reading;
use crate::mapped::reading::{Reader, protected_in_start};
use crate::mapped::syntax::{Spot, Starting, Values};
use crate::starting::{Live, NewRun, Started, Watcher};

const UNCLEAR: &str = "The source answered, but neither its run's id nor its end is where the mapping looks.";

impl Reading {
    pub async fn start(&self, start: &NewRun, watcher: Watcher<'_>) -> Started {
        let Some(starting) = &self.mapping.start else {
            return Started::No("The mapping has no [start].".to_owned());
        };
        let given = [
            ("message", start.message.clone().map(Value::from)),
            ("parameters", start.parameters.clone().map(Value::from)),
            ("conversation", start.conversation.clone().map(Value::from)),
            ("target", start.target.clone().map(Value::from)),
            ("attachments", start.attachments.clone().map(Value::from)),
            ("chat_user", start.chat_user.clone().map(Value::from)),
            ("environment", start.environment.clone().map(Value::from)),
        ];
        let mut values = Values::of_agent(&start.agent);
        for (name, value) in given.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            if !starting.call.uses(name) {
                return Started::No(format!("The mapping's [start] does not send {{{name}}}, so leave that out."));
            }
            values = values.with(name, value);
        }
        match self.caller.act(&starting.call, &values, true).await {
            Ok(answer) if starting.already_running.as_ref().is_some_and(|busy| busy.holds(&answer.value)) => {
                Started::AlreadyRunning
            }
            Ok(answer) => self.outcome(starting, &answer.value, answer.is_error, watcher),
            Err(failed) => failed.into(),
        }
    }

    fn outcome(&self, starting: &Starting, answer: &Value, is_error: bool, watcher: Watcher<'_>) -> Started {
        let fields = Reader::new(&self.mapping.words).object(&starting.fields, &Spot::top(answer));
        let text = |key| fields.get(key).and_then(scalar).filter(|text| !text.is_empty());
        let (id, status) = (text("id"), text("status").map(|word| Status::parse(&word).unwrap_or_default()));
        let structured = fields.get("answer").filter(|answer| answer.is_object() || answer.is_array());
        let said = text("answer").or(structured.map(|answer| format!("{answer:#}"))).filter(|_| !is_error);
        for (text, class) in protected_in_start(&self.mapping, &starting.fields, answer) {
            watcher(Live::Protected(text, class));
        }
        id.clone().map(Live::Began).into_iter().chain(said.clone().map(Live::Text)).for_each(watcher);
        match (status, id) {
            (Some(Status::Failed | Status::Cancelled), id) => {
                Started::Failed(id, text("error").unwrap_or_else(|| "The source gave no reason.".to_owned()))
            }
            (_, None) if is_error => Started::Unknown(tool_failed(&starting.call).message),
            (Some(Status::Completed), id) => Started::Completed(id),
            (Some(status), id) if status.is_parked() => Started::Waiting(id),
            (_, Some(id)) => Started::Running(id),
            (None, None) if said.is_some() => Started::Completed(None),
            (_, None) => Started::Unknown(UNCLEAR.to_owned()),
        }
    }
}
