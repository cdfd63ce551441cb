//! A request that an agent parks over HTTP, and the decision that it gets back.

use serde_json::{Map, Value, json};
use watchdesk_model::request::{Ask, Call, Decision, Parked, RequestKind, Verb, Verdict};
use watchdesk_model::{Risk, Word};

use crate::json::{self, JsonError};

const LONGEST_NAME: usize = 256;
/// Ten years.
const LONGEST_LIFE_S: u64 = 315_360_000;

/// Names the field and its form, never a value.
#[derive(Debug, thiserror::Error)]
pub enum ParkedError {
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error("a request must be one JSON object")]
    NoObject,
    #[error("`{0}` is missing")]
    Missing(&'static str),
    #[error("`{0}` must be {1}")]
    Form(&'static str, String),
    #[error("a question may have `schema` or `url`, not both")]
    SchemaAndUrl,
}

type Result<T> = std::result::Result<T, ParkedError>;

/// The fields that have not been read yet.
struct Fields(Map<String, Value>);

impl Fields {
    /// Null counts as absent.
    fn take<T>(&mut self, key: &'static str, form: &str, read: impl FnOnce(Value) -> Option<T>) -> Result<Option<T>> {
        let given = self.0.shift_remove(key).filter(|value| !value.is_null());
        given.map(|value| read(value).ok_or_else(|| ParkedError::Form(key, form.to_owned()))).transpose()
    }

    fn name(&mut self, key: &'static str) -> Result<Option<String>> {
        self.take(key, &format!("a text of 1 to {LONGEST_NAME} characters"), |value| {
            let name = if let Value::Number(number) = value { number.to_string() } else { text(value)? };
            (!name.trim().is_empty() && name.chars().count() <= LONGEST_NAME).then_some(name)
        })
    }

    fn word<W: Word>(&mut self, key: &'static str) -> Result<Option<W>> {
        self.take(key, &format!("one of {}", W::choices()), |value| W::parse(value.as_str()?))
    }

    fn object(&mut self, key: &'static str) -> Result<Option<Value>> {
        self.take(key, "an object", |value| value.is_object().then_some(value))
    }
}

fn text(value: Value) -> Option<String> {
    if let Value::String(text) = value { Some(text) } else { None }
}

pub fn read(body: &[u8]) -> Result<Parked> {
    let Value::Object(fields) = json::read(body)? else { return Err(ParkedError::NoObject) };
    let mut fields = Fields(fields);
    let key = fields.name("id")?.ok_or(ParkedError::Missing("id"))?;
    let kind = fields.word("kind")?.ok_or(ParkedError::Missing("kind"))?;
    let agent = fields.name("agent")?.ok_or(ParkedError::Missing("agent"))?;
    let execution_id = fields.name("execution_id")?;
    let expires_in_s = fields.take("expires_in_s", &format!("a whole number from 1 to {LONGEST_LIFE_S}"), |value| {
        json::count(&value).filter(|seconds| (1..=LONGEST_LIFE_S).contains(seconds))
    })?;
    let message = fields.take("message", "a text", text)?.filter(|message| !message.trim().is_empty());
    let mut ask = Ask { key, kind, message, ..Ask::default() };
    match kind {
        RequestKind::Approval => ask.calls.push(call(&mut fields)?),
        RequestKind::Question => question(&mut fields, &mut ask)?,
    }
    // Whatever else the agent sent is shown too, so that a misspelt field hides nothing from the person.
    fields.0.retain(|_, value| !value.is_null());
    ask.value = (!fields.0.is_empty()).then_some(Value::Object(fields.0));
    Ok(Parked { agent, execution_id, expires_in_s, ask })
}

fn call(fields: &mut Fields) -> Result<Call> {
    Ok(Call {
        tool: fields.name("tool")?.ok_or(ParkedError::Missing("tool"))?,
        arguments: fields.object("arguments")?.unwrap_or_else(|| json!({})),
        description: None,
        risk: fields.word::<Risk>("risk")?,
        verbs: vec![Verb::Approve, Verb::Edit, Verb::Reject],
        schema: fields.object("schema")?,
    })
}

fn question(fields: &mut Fields, ask: &mut Ask) -> Result<()> {
    let is_page = |url: &String| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    ask.schema = fields.object("schema")?;
    ask.url = fields.take("url", "an http or https address", |value| text(value).filter(is_page))?;
    ask.verbs = vec![if ask.url.is_some() { Verb::Accept } else { Verb::Answer }, Verb::Decline, Verb::Cancel];
    match (&ask.schema, &ask.url, &ask.message) {
        (Some(_), Some(_), _) => Err(ParkedError::SchemaAndUrl),
        (None, None, None) => Err(ParkedError::Missing("message")),
        _ => Ok(()),
    }
}

/// What the agent that parked `request` is told. Nothing but an approval of its one call lets that call run.
pub fn reply(request: &Parked, decision: Decision) -> Value {
    let with = |word: &str, key, value| Value::from_iter([("decision", word.into()), (key, value)]);
    let approve = |arguments: &Value| with("approve", "arguments", arguments.clone());
    match decision {
        Decision::Verdicts(verdicts) => match (&verdicts[..], &request.ask.calls[..]) {
            ([Verdict::Approve], [call]) => approve(&call.arguments),
            ([Verdict::Edit(arguments)], [_]) => approve(arguments),
            ([Verdict::Reject(reason) | Verdict::Respond(reason)], _) => {
                with("reject", "reason", reason.as_str().into())
            }
            _ => json!({"decision": "cancel"}),
        },
        Decision::Answer(content) => with("answer", "content", content),
        Decision::Accept => with("answer", "content", Value::Null),
        Decision::Decline => json!({"decision": "decline"}),
        Decision::Cancel | Decision::Skip => json!({"decision": "cancel"}),
    }
}
