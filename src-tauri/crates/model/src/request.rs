//! Questions and approvals: what an agent asks of a person, and what the person decides.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{Classification, ExecutionId, Risk, Timestamp, Word, marked, words};

/// Watchdesk's id of a request. It has the form of an execution's, and likewise names the owner of sealed values.
pub type RequestId = ExecutionId;

words! {
    #[derive(Default)]
    RequestKind {
        #[default]
        Question = "question",
        Approval = "approval",
    }
}

words! {
    RequestState {
        Open = "open",
        /// A person has decided. The source is being read again, or the agent has not collected the decision yet.
        Decided = "decided",
        Sending = "sending",
        /// It may or may not have arrived. It is never sent again unless a person opens the request again.
        OutcomeUnknown = "outcome_unknown",
        Delivered = "delivered",
        Expired = "expired",
        Withdrawn = "withdrawn",
        SettledElsewhere = "settled_elsewhere",
        /// Put away, which is possible only where it cannot be answered from here.
        Dismissed = "dismissed",
    }
}

impl RequestState {
    pub fn is_settled(self) -> bool {
        self > Self::OutcomeUnknown
    }

    /// Whether a person's decision stands.
    pub fn is_decided(self) -> bool {
        matches!(self, Self::Decided | Self::Sending | Self::OutcomeUnknown | Self::Delivered)
    }
}

words! {
    /// How a request came, which is also how its decision goes back.
    Origin {
        Fetched = "fetched",
        Pushed = "pushed",
        /// With an execution that was imported or pushed as parked. There is no way back.
        Imported = "imported",
    }
}

words! {
    /// Something that a person can do with a request.
    Verb {
        Approve = "approve",
        /// Approve with other arguments.
        Edit = "edit",
        Reject = "reject",
        /// Give a text in place of the tool's result.
        Respond = "respond",
        Answer = "answer",
        /// Go on, with no content: past a breakpoint, or agreeing to visit a URL.
        Accept = "accept",
        Decline = "decline",
        /// Close the question without a choice.
        Cancel = "cancel",
        /// Let the run go on without the answer that someone else was asked for.
        Skip = "skip",
    }
}

impl Verb {
    /// It gives the agent neither consent nor anything that it could take for consent.
    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Reject | Self::Respond | Self::Decline | Self::Cancel)
    }
}

/// One tool call that waits for consent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
    pub description: Option<String>,
    pub risk: Option<Risk>,
    /// Those of approve, edit, reject and respond that the source takes.
    pub verbs: Vec<Verb>,
    /// The JSON Schema that edited arguments must fit. Left out when there is none, so that stored digests still match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
}

/// What a run is waiting for. All of it is shown and goes into the digest, so it must read the same each time that
/// nothing has changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ask {
    /// Names it within its run. What is asked again after an answer was delivered needs another key.
    pub key: String,
    pub kind: RequestKind,
    pub message: Option<String>,
    /// Whatever else the agent showed, as it is.
    pub value: Option<Value>,
    /// For an approval. The source takes their verdicts together, and each needs its own.
    pub calls: Vec<Call>,
    /// For a question: those of answer, accept, decline, cancel and skip that the source takes.
    pub verbs: Vec<Verb>,
    /// The JSON Schema that an answer must fit. Without one, an answer is any text or JSON.
    pub schema: Option<Value>,
    /// A page for the person to visit.
    pub url: Option<String>,
    /// What to know before deciding, such as that the run failed after an earlier answer.
    pub warning: Option<String>,
    /// Why it cannot be answered from here, and where it can. Then there are no verbs.
    pub elsewhere: Option<String>,
    /// The page on which it can.
    pub elsewhere_url: Option<String>,
    /// What the platform says about it, each as a label and a text.
    pub facts: Vec<(String, String)>,
    /// Set by the inbox for a pushed request: who asks, and the source's id of its run.
    pub agent: Option<String>,
    pub execution_ref: Option<String>,
    pub asked_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    /// Its time limit, where the source does not say since when that runs. Counted from first sight, it is only the
    /// most that can be left, and the source alone ends the request.
    pub at_most_s: Option<u32>,
    /// What its source protects, by the paths that rules use: the arguments and `value` are both at `/input`.
    /// They are not shown, and so are no part of the digest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classifications: Vec<Classification>,
}

impl Ask {
    pub fn is_answerable(&self) -> bool {
        self.elsewhere.is_none()
    }

    /// The answer's, and each call's.
    pub fn schemas(&self) -> impl Iterator<Item = &Value> {
        self.schema.iter().chain(self.calls.iter().flat_map(|call| &call.schema))
    }

    pub fn risk(&self) -> Option<Risk> {
        self.calls.iter().filter_map(|call| call.risk).max()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Edit(Value),
    /// The reason may be empty.
    Reject(String),
    Respond(String),
}

impl Verdict {
    pub fn verb(&self) -> Verb {
        match self {
            Self::Approve => Verb::Approve,
            Self::Edit(_) => Verb::Edit,
            Self::Reject(_) => Verb::Reject,
            Self::Respond(_) => Verb::Respond,
        }
    }

    pub fn lets_run(&self) -> bool {
        matches!(self, Self::Approve | Self::Edit(_))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// One for each call, in order.
    Verdicts(Vec<Verdict>),
    /// Free text is a JSON string.
    Answer(Value),
    Accept,
    Decline,
    Cancel,
    Skip,
}

impl Decision {
    pub fn is_refusal(&self) -> bool {
        self.verbs().into_iter().all(Verb::is_refusal)
    }

    /// Each thing that was decided.
    pub fn verbs(&self) -> Vec<Verb> {
        match self {
            Self::Verdicts(verdicts) => verdicts.iter().map(Verdict::verb).collect(),
            Self::Answer(_) => vec![Verb::Answer],
            Self::Accept => vec![Verb::Accept],
            Self::Decline => vec![Verb::Decline],
            Self::Cancel => vec![Verb::Cancel],
            Self::Skip => vec![Verb::Skip],
        }
    }
}

/// A request that an agent parks over HTTP, and repeats until it is settled.
#[derive(Debug, Clone, PartialEq)]
pub struct Parked {
    pub agent: String,
    /// The source's id of the run that asks.
    pub execution_id: Option<String>,
    pub expires_in_s: Option<u64>,
    /// Its key is the agent's id for it.
    pub ask: Ask,
}

/// What the agent is told.
#[derive(Debug, Clone, PartialEq)]
pub enum Collected {
    Open,
    /// Given to one caller, once. It is recorded as delivered already.
    Decision(Decision),
    /// This id was parked with a different body.
    Conflict,
    /// It is settled, and was before this call.
    Gone(RequestState),
}

/// The first of the two approvals that a rule asks for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct FirstApproval {
    /// By which the second person agrees to it.
    pub id: String,
    pub by: String,
    pub at: Timestamp,
    /// Who had approved something else before, which no longer counts.
    pub replaces: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct RequestRow {
    pub id: ExecutionId,
    pub kind: RequestKind,
    pub state: RequestState,
    pub source: String,
    pub execution_id: Option<ExecutionId>,
    /// Whether a decision can be sent from here.
    pub answerable: bool,
    pub expires_at: Option<Timestamp>,
    /// `expires_at` is counted from first sight, so less time may be left.
    pub at_most: bool,
    pub agent: Option<String>,
    /// The tools' names, or the start of the question.
    pub title: String,
    pub risk: Option<Risk>,
    pub asked_at: Timestamp,
    /// It is an approval whose calls can all be rejected, or a question that can be declined.
    pub refusable: bool,
    /// Of what is shown. A decision carries it.
    pub digest: String,
    /// The last decision, also if it was not sent and the request is open again.
    pub decided_by: Option<String>,
    pub decided_at: Option<Timestamp>,
    pub verbs: Vec<Verb>,
    /// While it is open, this waits for a second person. Once it is decided, that person is `decided_by`.
    pub first_approval: Option<FirstApproval>,
    pub settled_at: Option<Timestamp>,
    /// Why it is in this state, in a sentence or two of plain text.
    pub note: Option<String>,
    /// Whose sealed values its masks are: a value's id starts with this.
    pub values_of: ExecutionId,
}

impl RequestRow {
    /// `None` for a request that an agent parked without a run, whose `source` is only a stand-in for scripts.
    pub fn named_source(&self) -> Option<&str> {
        (self.execution_id.is_some() || self.source != Origin::Pushed.as_str()).then_some(&self.source)
    }

    /// With each mask as its label, for JSON and the terminal.
    pub fn rendered(self) -> Self {
        let render = |text: &str| marked::render(text).into_owned();
        Self { agent: self.agent.as_deref().map(render), title: render(&self.title), ..self }
    }
}
