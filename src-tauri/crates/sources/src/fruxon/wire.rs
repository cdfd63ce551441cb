//! What Fruxon sends. Any field may be missing or of a new type, so each is taken on its own.

use serde_json::{Map, Value};
use watchdesk_formats::json;
use watchdesk_model::Timestamp;

/// An object whose fields are taken one by one. What is not understood stays in it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fields(Map<String, Value>);

impl From<Value> for Fields {
    fn from(value: Value) -> Self {
        if let Value::Object(map) = value { Self(map) } else { Self::default() }
    }
}

impl Fields {
    fn take<T>(&mut self, key: &str, read: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let taken = read(self.0.get(key)?)?;
        self.0.shift_remove(key);
        Some(taken)
    }

    pub fn value(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key).filter(|value| !value.is_null())
    }

    pub fn object(&mut self, key: &str) -> Option<Self> {
        self.0.get(key)?.is_object().then(|| self.value(key).map(Self::from))?
    }

    pub fn list<T: From<Value>>(&mut self, key: &str) -> Vec<T> {
        let items = self.0.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take);
        items.into_iter().flatten().map(T::from).collect()
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        let text = self.take(key, |value| value.as_str().or(json::digits(value)).map(str::to_owned));
        text.filter(|text| !text.is_empty())
    }

    /// An enum's value.
    pub fn word(&mut self, key: &str) -> Option<String> {
        self.text(key).filter(|word| word != "UNSPECIFIED")
    }

    pub fn flag(&mut self, key: &str) -> Option<bool> {
        self.take(key, Value::as_bool)
    }

    pub fn count(&mut self, key: &str) -> Option<u64> {
        self.take(key, json::count)
    }

    pub fn number(&mut self, key: &str) -> Option<f64> {
        self.take(key, json::number)
    }

    /// Unix milliseconds, of which 0 means "not yet".
    pub fn time(&mut self, key: &str) -> Option<Timestamp> {
        let millis = self.count(key).filter(|millis| *millis > 0)?;
        Some(Timestamp::from_micros((millis as i64).saturating_mul(1000)))
    }

    /// A `{strValue, jsonValue, fileLink}` as the one thing that it holds.
    pub fn content(&mut self, key: &str) -> Option<Value> {
        let Some(mut content) = self.object(key) else { return self.value(key) };
        let unpacked = |text: String| {
            json::looks_structured(&text).then(|| json::embedded(&text)).flatten().unwrap_or_else(|| text.into())
        };
        let held = content.value("jsonValue").or_else(|| content.text("strValue").map(unpacked));
        let mut rest = content.rest();
        if rest.is_empty() {
            return held;
        }
        rest.extend(held.map(|held| ("value".to_owned(), held)));
        Some(rest.into())
    }

    pub fn rest(mut self) -> Map<String, Value> {
        self.0.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
        self.0
    }
}

/// Declares a struct with the key and the reader of each field. `rest` holds the other keys.
macro_rules! wire {
    ($(#[$meta:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $kind:ty = $read:ident($key:literal),)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct $name {
            $($(#[$inner])* pub $field: $kind,)+
            pub rest: Map<String, Value>,
        }

        impl From<Value> for $name {
            fn from(value: Value) -> Self {
                let mut fields = Fields::from(value);
                Self { $($field: fields.$read($key),)+ rest: fields.rest() }
            }
        }
    };
}

impl Fields {
    fn id(&mut self, key: &str) -> String {
        self.text(key).unwrap_or_default()
    }

    fn part<T: From<Value>>(&mut self, key: &str) -> Option<T> {
        self.object(key).map(|part| Value::Object(part.0).into())
    }
}

wire!(Agent {
    id: String = id("id"),
    name: Option<String> = text("displayName"),
    description: Option<String> = text("description"),
    /// The SDK names the enum, with values such as `CHAT`, and not its key.
    kind: Option<String> = word("type"),
    agent_type: Option<String> = word("agentType"),
    enabled: Option<bool> = flag("enabled"),
    deleted_at: Option<Timestamp> = time("deletedAt"),
});

wire!(
    /// An execution record. A run tree's node has the same keys.
    Record {
        id: String = id("id"),
        agent: String = id("agentId"),
        revision: Option<String> = text("agentRevision"),
        status: String = id("status"),
        started_at: Option<Timestamp> = time("startTime"),
        ended_at: Option<Timestamp> = time("endTime"),
        subject: Option<String> = text("subject"),
        run_type: Option<String> = word("runType"),
        parent_id: Option<String> = text("parentExecutionRecordId"),
        root_id: Option<String> = text("rootExecutionId"),
        waiting_for: Option<Wait> = part("waitingFor"),
        delivery_status: Option<String> = word("deliveryStatus"),
        rejection_reason: Option<String> = word("rejectionReason"),
        rejection_detail: Option<String> = text("rejectionDetail"),
        input_tokens: Option<u64> = count("inputTokens"),
        output_tokens: Option<u64> = count("outputTokens"),
        cached_tokens: Option<u64> = count("cachedTokens"),
        cost: Option<f64> = number("totalCost"),
        environment: Option<String> = text("environmentSlug"),
        automation: Option<String> = text("automationId"),
        has_trace: Option<bool> = flag("hasTrace"),
        has_result: Option<bool> = flag("hasResult"),
    }
);

pub const IN_PROGRESS: &str = "IN_PROGRESS";
pub const WAITING: &str = "WAITING_FOR_ASYNC";

impl Record {
    pub fn is_finished(&self) -> bool {
        matches!(self.status.as_str(), "COMPLETED" | "FAILED" | "CANCELLED" | "REJECTED")
    }

    pub fn is_waiting(&self) -> bool {
        self.status == WAITING
    }

    /// The group that the run served, or else the person that it answered.
    pub fn venue(&self) -> Option<&str> {
        let answered = || self.rest.get("destinations")?.as_array()?.iter().find_map(|to| to["participantId"].as_str());
        self.rest.get("groupParticipantId").and_then(Value::as_str).or_else(answered)
    }

    /// When its present wait began, as far as a list can tell. `pending` may hold other runs' approvals.
    pub fn parked_at(&self, pending: &[Approval]) -> Option<Timestamp> {
        let own = pending.iter().filter(|approval| approval.run_id.as_ref() == Some(&self.id));
        let since = self.waiting_for.as_ref().and_then(|wait| wait.since);
        own.filter_map(|approval| approval.created_at).max().or(since).filter(|_| self.is_waiting())
    }

    /// A record has no time of its last change.
    pub fn changed_at(&self, pending: &[Approval]) -> Option<Timestamp> {
        self.ended_at.max(self.parked_at(pending)).max(self.started_at)
    }
}

wire!(Wait {
    kind: String = id("kind"),
    name: Option<String> = text("displayName"),
    topic_id: Option<String> = text("topicId"),
    approval_id: Option<String> = text("approvalRequestId"),
    since: Option<Timestamp> = time("waitingSince"),
    expires_at: Option<Timestamp> = time("expiresAt"),
});

wire!(Traced {
    waiting_for: Option<Wait> = part("waitingFor"),
    trace: Option<Trace> = part("trace"),
});

wire!(Trace {
    started_at: Option<Timestamp> = time("startTime"),
    ended_at: Option<Timestamp> = time("endTime"),
    steps: Vec<Frame> = list("traces"),
    /// Where old payloads have them.
    old_steps: Vec<Frame> = list("steps"),
});

wire!(
    /// One step of a trace.
    Frame {
        id: String = id("id"),
        kind: String = id("type"),
        name: Option<String> = text("displayName"),
        status: Option<String> = word("status"),
        error: Option<String> = text("error"),
        started_at: Option<Timestamp> = time("startTime"),
        ended_at: Option<Timestamp> = time("endTime"),
        /// Milliseconds, and negative until it ends.
        duration: Option<f64> = number("duration"),
        result: Option<Value> = content("result"),
        tool: Option<Fields> = object("toolTrace"),
        model: Option<Fields> = object("llmStepTrace"),
        gate: Option<Fields> = object("hitlTrace"),
        steps: Vec<Frame> = list("steps"),
    }
);

wire!(Outcome {
    parameters: Option<Value> = value("parameters"),
    result: Option<Value> = content("result"),
});

wire!(Tree {
    nodes: Vec<Record> = list("nodes"),
    totals: Option<Value> = value("totals"),
});

wire!(Approval {
    id: String = id("id"),
    agent: String = id("agentId"),
    run_id: Option<String> = text("executionRecordId"),
    status: String = id("status"),
    gate: Option<String> = word("gateType"),
    step: Option<String> = text("stepIdentifier"),
    tool: Option<String> = text("toolKey"),
    message: Option<String> = text("outboundMessage"),
    arguments: Option<Value> = value("proposedParameters"),
    approvers: Vec<Value> = list("authorizedApprovers"),
    decision: Option<String> = word("decision"),
    response: Option<String> = text("responseText"),
    created_at: Option<Timestamp> = time("createdAt"),
    expires_at: Option<Timestamp> = time("expiresAt"),
});

wire!(
    /// What an automation asks about a batch of items.
    Question {
        id: String = id("id"),
        agent: Option<String> = text("agentId"),
        text: Option<String> = text("question"),
        slot: Option<String> = text("slotName"),
        automation: Option<String> = text("triggerName"),
        delivery: Option<String> = word("delivery"),
        status: Option<String> = word("batchStatus"),
        waiting: Option<u64> = count("waitingCount"),
        gathering_until: Option<Timestamp> = time("gatheringUntil"),
        last_joined_at: Option<Timestamp> = time("lastJoinedAt"),
        created_at: Option<Timestamp> = time("createdAt"),
        expires_at: Option<Timestamp> = time("expiresAt"),
    }
);

impl Question {
    pub fn is_open(&self) -> bool {
        !matches!(self.status.as_deref(), Some("RESOLVED" | "EXPIRED" | "CANCELLED"))
    }
}

wire!(Escalation {
    status: String = id("status"),
    bridge_id: Option<String> = text("bridgeId"),
    event_id: Option<String> = text("eventId"),
    topic_id: Option<String> = text("topicId"),
    agent: Option<String> = text("agentId"),
    customer: Option<String> = text("customerDisplayName"),
    operator: Option<String> = text("operatorDisplayName"),
    reason: Option<String> = text("reason"),
    goal: Option<String> = text("topicGoal"),
    since: Option<Timestamp> = time("ageAnchorAt"),
});

wire!(Topic {
    id: String = id("id"),
    created_at: Option<Timestamp> = time("createdAt"),
    active_at: Option<Timestamp> = time("lastActivityAt"),
});

wire!(Message {
    id: String = id("id"),
    role: String = id("role"),
    author: Option<String> = word("author"),
    content: Option<Value> = value("content"),
    created_at: Option<Timestamp> = time("createdAt"),
    occurred_at: Option<Timestamp> = time("occurredAt"),
    session_id: Option<String> = text("sessionId"),
    run_id: Option<String> = text("executionRecordId"),
});

wire!(
    /// The last event of a stream.
    Done {
        run_id: Option<String> = text("executionRecordId"),
        session_id: Option<String> = text("sessionId"),
        status: Option<String> = word("status"),
    }
);

/// Everything that was read about one run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Snapshot {
    pub record: Record,
    pub is_test: bool,
    pub agent_type: Option<String>,
    pub traced: Traced,
    pub outcome: Outcome,
    pub tree: Tree,
    /// Its own: the pending ones while it waits, and the cancelled ones once it has failed.
    pub approvals: Vec<Approval>,
    /// The topic that it spoke in.
    pub topic: Vec<Message>,
    /// The topic of the consult that it waits for.
    pub consult: Vec<Message>,
    /// Known only for a run that was started from here.
    pub session_id: Option<String>,
    /// The parts that the token may not read.
    pub refused: Vec<&'static str>,
}

impl Snapshot {
    /// Only the trace is sure to say.
    pub fn wait(&self) -> Option<&Wait> {
        self.traced.waiting_for.as_ref().or(self.record.waiting_for.as_ref()).filter(|_| self.record.is_waiting())
    }

    pub fn consult(&self) -> Option<&Wait> {
        self.wait().filter(|wait| wait.kind == "CONSULT")
    }
}

/// An object of the fields that are known.
pub(super) fn object<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    Fields(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()).rest()
}
