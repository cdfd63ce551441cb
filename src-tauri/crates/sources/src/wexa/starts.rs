//! Starts an agent or a process flow, and resumes a start that was held for approval.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use watchdesk_model::SourceErrorKind;

use super::calls::Wexa;
use super::gateway::resuming;
use super::refusal;
use super::wire::Envelope;
use crate::http::Failed;
use crate::starting::{Hold, HoldState, NewRun, Resumed, Started, Watcher};
use crate::{Resume, SourceError, Start};

/// Stands before a process flow's id, and before the ticket of its held start, which resumes at the same tool.
const FLOW: &str = "flow:";
/// Tool routes may send no `Retry-After`.
const BEFORE_NEXT_TRY: Duration = Duration::from_secs(15);

struct Tool {
    name: &'static str,
    id_key: &'static str,
    prefix: &'static str,
}

fn split(named: &str) -> (Tool, &str) {
    match named.strip_prefix(FLOW) {
        Some(id) => (Tool { name: "run-process-flow", id_key: "process_flow_id", prefix: FLOW }, id.trim()),
        None => (Tool { name: "run-agent", id_key: "agentflow_id", prefix: "" }, named),
    }
}

#[async_trait]
impl Start for Wexa {
    async fn start(&self, start: &NewRun, _watcher: Watcher<'_>) -> Started {
        let (tool, id) = split(start.agent.trim());
        // Wexa would drop an unknown argument without a word.
        let has_parameters = start.parameters.as_ref().is_some_and(|parameters| !parameters.is_empty());
        let Some(goal) = start.message.as_ref().filter(|_| !has_parameters) else {
            return Started::No("Wexa takes a message, which is the run's goal, and no parameters.".to_owned());
        };
        started(&tool, self.gateway.change(&[tool.name], &json!({tool.id_key: id, "goal": goal})).await)
    }
}

#[async_trait]
impl Resume for Wexa {
    async fn hold_state(&self, ticket: &str) -> Result<HoldState, SourceError> {
        self.gateway.hold_state(split(ticket).1).await
    }

    async fn resume(&self, hold: &Hold) -> Resumed {
        let (tool, _) = split(&hold.ticket);
        match self.gateway.change(&[tool.name], &resuming(hold)).await {
            // The token is spent after the stages that authenticate and count the call.
            Err(Failed::NoEffect(error))
                if error.status.is_none()
                    || matches!(error.trouble, SourceErrorKind::RateLimited | SourceErrorKind::Unauthorized) =>
            {
                Resumed::Later(error.retry_after.unwrap_or(BEFORE_NEXT_TRY))
            }
            answer => Resumed::Spent(started(&tool, answer)),
        }
    }
}

fn started(tool: &Tool, answer: Result<Envelope, Failed>) -> Started {
    let explained = |error| refusal::of_tool(error, refusal::RUN_GRANT).message;
    match answer {
        Ok(Envelope { approval: Some(held), .. }) => {
            let hold = Hold::from(held);
            Started::Held(Hold { ticket: format!("{}{}", tool.prefix, hold.ticket), ..hold })
        }
        Ok(Envelope { result, .. }) => execution_id(&result).map_or_else(
            || Started::Unknown("Wexa's answer names no execution. Look for the run in its console.".to_owned()),
            Started::Running,
        ),
        Err(Failed::NoEffect(error)) => Started::No(explained(error)),
        Err(Failed::Unknown(error)) => Started::Unknown(explained(error)),
    }
}

/// How deep the id lies in the result is not published.
fn execution_id(result: &Value) -> Option<String> {
    let own = result["execution_id"].as_str().filter(|id| !id.is_empty()).map(str::to_owned);
    own.or_else(|| result.as_object()?.values().find_map(execution_id))
}
