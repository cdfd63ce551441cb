//! An agent's conversations, and one conversation's executions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use watchdesk_console::{Caller, Console, Error, Result};
use watchdesk_model::query::quoted;
use watchdesk_model::{ConversationKey, ConversationRow, PageRequest};

use super::lists::{Place, page};
use super::plain::fields;
use super::size::{fit, shorten};
use super::tools::Reading;

const HEADING: usize = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListAgentConversations {
    /// The agent's whole name, in any letter case. Without one, the conversations of all agents.
    agent: Option<String>,
    /// The same as `agent`, which is the agent's id at sources that have one.
    #[serde(rename = "agentId")]
    agent_id: Option<String>,
    /// The same as `agent`.
    #[serde(rename = "agentSlug")]
    agent_slug: Option<String>,
    /// At most this many rows: 20 by default, 100 at most.
    limit: Option<u32>,
    /// The last answer's `next_cursor`.
    cursor: Option<String>,
}

impl Reading for ListAgentConversations {
    const NAME: &str = "list_agent_conversations";
    const TITLE: &str = "List an agent's conversations";
    const DESCRIPTION: &str = "One row for each conversation that an agent took part in, the most recently active \
        first, with its number of executions and how the latest one stands.";

    fn read(self, console: &Console) -> Result<Value> {
        let mut names =
            [&self.agent, &self.agent_id, &self.agent_slug].into_iter().flatten().filter(|name| !name.is_empty());
        let agent = names.next().map(String::as_str);
        let list = json!([Self::NAME, agent.map(str::to_lowercase)]);
        let after = Place::parse(self.cursor, &list)?.after;
        if names.any(|other| agent.is_some_and(|agent| agent.to_lowercase() != other.to_lowercase())) {
            return Err(Error::Invalid("give only one of agent, agentId and agentSlug".to_owned()));
        }
        let (rows, next) = page(after, self.limit, row, |paging| console.browse.conversations(agent, &paging))?;
        let mut answer = json!({"conversations": rows, "next_cursor": next.map(|at| Place::after(at).cursor(&list))});
        if agent.is_some() && rows == json!([]) {
            answer["agents_with_conversations"] = shorten(console.browse.conversing_agents()?.into(), HEADING * 2);
        }
        Ok(answer)
    }
}

fn row(ConversationRow { key, executions, first, latest }: &ConversationRow) -> Map<String, Value> {
    fields(&json!({
        "conversation_id": latest.conversation_id, "source": key.source, "agent": latest.agent,
        "subject": first.subject, "execution_count": executions, "first_at": first.began(), "latest_at": latest.began(),
        "latest_status": latest.status, "latest_execution_id": latest.id,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListConversationExecutions {
    /// A `conversation_id` from another answer, or the id of any execution in the conversation.
    conversation_id: String,
    /// Needed only where several sources have this conversation id.
    source: Option<String>,
    /// At most this many rows: 20 by default, 100 at most.
    limit: Option<u32>,
    /// The last answer's `next_cursor`.
    cursor: Option<String>,
}

impl Reading for ListConversationExecutions {
    const NAME: &str = "list_conversation_executions";
    const TITLE: &str = "List a conversation's executions";
    const DESCRIPTION: &str = "The executions of one conversation, of all agents and newest first, with the \
        conversation's totals.";

    fn read(self, console: &Console) -> Result<Value> {
        let key = find(console, &self.conversation_id, self.source)?;
        let list = json!([Self::NAME, key]);
        let after = Place::parse(self.cursor, &list)?.after;
        let (rows, next) =
            page(after, self.limit, fields, |paging| console.browse.conversation_executions(&key, &paging))?;
        let next = next.map(|at| Place::after(at).cursor(&list));
        Ok(json!({"conversation": heading(console, &key)?, "executions": rows, "next_cursor": next}))
    }
}

pub fn heading(console: &Console, key: &ConversationKey) -> Result<Value> {
    let view = console.browse.conversation(key)?;
    let mut heading = row(&view.row);
    heading.extend(fields(&json!({
        "tokens": view.tokens, "tokens_partial": view.tokens_partial,
        "cost": view.cost, "cost_estimated": view.cost_estimated, "cost_partial": view.cost_partial,
    })));
    Ok(fit(heading, HEADING))
}

/// By its id as answers show it, or else by one of its executions.
pub fn find(console: &Console, id: &str, source: Option<String>) -> Result<ConversationKey> {
    if id.trim().is_empty() {
        return Err(Error::Invalid("conversation_id is empty".to_owned()));
    }
    let newest = |narrowing: String| {
        let query = format!("conversation:{} {narrowing}", quoted(id));
        let request = PageRequest { query, limit: 1, ..PageRequest::default() };
        Ok::<_, Error>(console.browse.list(&Caller::default(), &request)?.rows.pop())
    };
    let source = source.filter(|source| !source.is_empty());
    let run = match newest(source.as_ref().map(|source| format!("source:{}", quoted(source))).unwrap_or_default())? {
        Some(run) if source.is_some() => run.id,
        Some(run) => match newest(format!("-source:{}", quoted(&run.source)))? {
            None => run.id,
            Some(other) => {
                let (one, other) = (quoted(&run.source), quoted(&other.source));
                let cause =
                    format!("several sources have this conversation id; give `source`, such as {one} or {other}");
                return Err(Error::Invalid(cause));
            }
        },
        None => console.browse.resolve(id).map_err(|error| match error {
            Error::NotFound(_) => Error::NotFound(format!(
                "no conversation or execution has the id `{id}`; list_agent_conversations gives the ids"
            )),
            other => other,
        })?,
    };
    let alone = || Error::NotFound("this execution belongs to no conversation; read it with get_execution".to_owned());
    console.browse.execution(&run)?.conversation.ok_or_else(alone)
}
