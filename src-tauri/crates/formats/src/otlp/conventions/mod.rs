//! The names under which each convention writes a fact. A span is read by all of them at once.

mod agentops;
mod any_agent;
mod braintrust;
mod gen_ai;
mod google_adk;
mod laminar;
mod langfuse;
mod langsmith;
mod langwatch;
mod litellm;
mod livekit;
mod logfire;
mod mastra;
mod mlflow;
mod openinference;
mod openlit;
mod openllmetry;
mod plain;
mod pydantic_ai;
mod sentry;
mod strands;
mod vercel_ai;

use std::sync::LazyLock;

/// A fact, a rank and attribute names. Of the names that a span has, the one of the lowest rank is read.
type Row = (Fact, u8, &'static [&'static str]);

/// Within a rank, the earlier one wins.
const CONVENTIONS: &[&[Row]] = &[
    gen_ai::ROWS,
    openinference::ROWS,
    vercel_ai::ROWS,
    openllmetry::ROWS,
    mlflow::ROWS,
    langfuse::ROWS,
    langsmith::ROWS,
    pydantic_ai::ROWS,
    google_adk::ROWS,
    strands::ROWS,
    mastra::ROWS,
    litellm::ROWS,
    openlit::ROWS,
    sentry::ROWS,
    braintrust::ROWS,
    livekit::ROWS,
    logfire::ROWS,
    laminar::ROWS,
    langwatch::ROWS,
    agentops::ROWS,
    any_agent::ROWS,
    plain::ROWS,
];

#[derive(Clone, Copy)]
pub enum Fact {
    /// A word that `kind.rs` knows.
    Kind,
    /// LangSmith's, which is right where the operation beside it is not.
    OwnKind,
    /// `true` on a span whose parent is never sent.
    RootMark,
    /// Present on the span of a web request.
    Request,
    McpMethod,
    /// Present on a span that gives a score.
    EvaluationMark,
    ResponseId,
    ToolCallId,
    /// The class of the exception that stopped a span without failing it.
    StopClass,
    /// A word for how a span ended, such as `cancelled`.
    Ending,
    Conversation,
    Environment,
    Revision,
    User,
    /// Stands for the user where neither `User` nor the metadata names one.
    UserName,
    Tags,
    /// An object, or the prefix of an attribute for each key.
    Metadata,
    /// What an SDK adds there for itself, under a key that an application might use too.
    NotMetadata,
    /// The fields of one score, on a span or on an event.
    ScoreName,
    ScoreValue,
    ScoreLabel,
    ScoreComment,
    /// JSON with records that each have a `name`.
    ScoreRecords,
    /// JSON with a number under each name.
    ScoreValues,
    /// The prefix of a flattened list of scores.
    ScoreList,
    /// What stands before a score's name in its keys.
    ScorePrefix,
    /// Of the whole run, on whichever span.
    RunInput,
    RunOutput,
    Agent,
    Tool,
    /// The span's own name, be it an agent's or a tool's.
    Entity,
    Workflow,
    TraceName,
    /// Present on the spans of a LangGraph node.
    GraphNode,
    Provider,
    RequestedModel,
    Model,
    /// All of the input, with what was read from the cache and written to it.
    InputTokens,
    /// The input of a sender that leaves both of those out.
    UncachedInputTokens,
    /// All of the output, with the thinking.
    OutputTokens,
    /// The output of a sender that leaves the thinking out.
    AnswerTokens,
    CachedTokens,
    CacheWriteTokens,
    ReasoningTokens,
    TotalTokens,
    /// LangChain's parts of the input and of the output, each as an object.
    InputDetails,
    OutputDetails,
    /// All the counts as JSON, with the cache in the input.
    UsageObject,
    /// The same as the provider wrote it, or as Langfuse divides it.
    RawUsageObject,
    /// The provider's request and answer as JSON, which name the model and hold the usage.
    RawRequest,
    RawAnswer,
    /// An object for each provider, which may hold its usage.
    ProviderMetadata,
    /// The start of the name of a scope whose [`Self::InputTokens`] leave out the cache.
    UncachedInputScope,
    /// The start of the name of a scope that gives a cost of zero where it knows no price.
    ZeroForUnknownScope,
    Cost,
    /// A total, or its parts.
    CostObject,
    InputCost,
    OutputCost,
    ToolArguments,
    ToolResult,
    Input,
    Output,
    /// The prefix of a flattened list, as in `llm.input_messages.0.message.role`.
    InputList,
    OutputList,
    /// The two parts of an answer that has no attribute as a whole.
    AnswerText,
    AnswerCalls,
    /// The prefix of attributes that hold JSON even when the value is a number or a boolean.
    AlwaysJson,
    /// `error` marks a failed span.
    Level,
    StatusMessage,
    /// Marks a span that is set ok as it begins. An SDK never takes an ok back, so only an exception tells of its failure.
    EarlyOk,
}

impl Fact {
    /// Best first.
    pub fn names(self) -> &'static [&'static str] {
        static NAMES: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
            let (mut rows, mut by_fact) = (CONVENTIONS.concat(), Vec::<Vec<_>>::new());
            rows.sort_by_key(|(fact, rank, _)| (*fact as usize, *rank));
            for (fact, _, names) in rows {
                by_fact.resize(fact as usize + 1, Vec::new());
                by_fact[fact as usize].extend(names);
            }
            by_fact
        });
        NAMES.get(self as usize).map_or(&[], Vec::as_slice)
    }
}
