//! The spans that a framework makes for its own plumbing, around and between the steps that matter.

use std::sync::LazyLock;

use regex::Regex;

use crate::summary::Treatments;
use crate::tree::{Node, Tree};
use crate::usage::Metering;
use crate::{Outline, SpanRole, Status, StepKind};

/// Names that frameworks give, and people do not. A `*` stands for any text.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    // LangChain and LangGraph
    "Runnable*", "*PromptTemplate", "*OutputParser", "*ToolsParser", "Prompt", "LangGraph", "Channel*<*", "ChannelWrite",
    "ChannelRead", "Branch<*", "_write", "_route", "__start__", "__end__", "should_continue", "tools_condition",
    "*Middleware.*", "model_to_tools", "tools_to_model", "Unnamed",
    // LlamaIndex
    "*.init_run", "*.setup_agent", "*.run_agent_step", "*.parse_agent_output", "*.call_tool", "*.aggregate_tool_results",
    "*._done", "*._prepare_*", "*Splitter.split_text*", "*Refine.*get_response", "*RefineProgram.*",
    // CrewAI
    "Crew Created", "Task Created", "Task Execution", "Tool Usage", "Flow Creation", "Flow Execution",
    // Google's ADK
    "execute_tool (merged*", "(merged tools)",
    // Claude Code
    "claude_code.tool.*",
    // ASGI servers
    "* http send", "* http receive",
];
/// The same, but only around other steps in a known framework's trace: anyone may call a function `model`.
#[rustfmt::skip]
const NAMES_AROUND: &[&str] = &[
    "agent", "model", "model_request", "call_model", "tools", "tool_node", "ToolNode", "turn", "invocation*", "call_llm",
    "running * tool*", "running tools", "execute_event_loop_cycle", "Step *", "step *", "*.predict", "*.apredict",
    "*Agent.run_step", "*Worker.run_step", "*._run_step", "ToolUsage._use",
];
/// What the trace says where no framework is known.
const NO_FRAMEWORK: [&str; 3] = ["agent", "workflow", "chain"];
/// A step that takes this long by itself, and one part in five of the whole, is where the time went.
const NOTABLE_MICROS: i64 = 1_000_000;

static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| any_of(NAMES));
static AROUND: LazyLock<Regex> = LazyLock::new(|| any_of(NAMES_AROUND));

/// Also with what OpenLLMetry puts before or after a name.
fn any_of(names: &[&str]) -> Regex {
    let names: Vec<_> = names.iter().map(|name| regex::escape(name).replace(r"\*", ".*")).collect();
    Regex::new(&format!(r"^(?:execute_task )?(?:{})(?:\.task)?$", names.join("|"))).expect("the names are escaped")
}

fn children(tree: &Tree, at: usize) -> impl Iterator<Item = &Node> {
    let end = tree.nodes[at].end;
    let inside = move |next: usize| (next < end).then(|| &tree.nodes[next]);
    std::iter::successors(inside(at + 1), move |child| inside(child.end))
}

fn micros(step: &Outline) -> i64 {
    step.started_at.zip(step.ended_at).map_or(0, |(start, end)| end.micros_since(start))
}

fn has_payload(step: &Outline) -> bool {
    step.has_input || step.has_output
}

/// Whether its status only passes on that of a step directly inside it.
pub fn has_no_outcome_of_its_own(tree: &Tree, at: usize) -> bool {
    let own = &tree.nodes[at].step;
    let passes_on = |inner: &Outline| {
        inner.status == own.status && own.error.as_ref().is_none_or(|error| inner.error.as_ref() == Some(error))
    };
    (own.status == Status::Completed && own.error.is_none()) || children(tree, at).any(|child| passes_on(&child.step))
}

/// For each step, whether a reader loses nothing without it.
pub fn of(tree: &Tree, metering: &Metering) -> Vec<bool> {
    let mut counts = vec![false; tree.nodes.len()];
    let counted = [&metering.calls, &metering.tool_calls, &metering.with_tokens, &metering.with_cost];
    counted.into_iter().flatten().for_each(|at| counts[*at] = true);
    let whole = tree.steps().map(micros).max().unwrap_or(0);
    let carries_nothing = |at: usize| {
        let Node { step, detached, .. } = &tree.nodes[at];
        let own_time = micros(step) - children(tree, at).map(|child| micros(&child.step)).fold(0, i64::saturating_add);
        !counts[at]
            && detached.is_none()
            && step.child_execution_id.is_none()
            && (step.risk.is_none() || metering.counted_as(at) != at)
            && step.treatments == Treatments::default()
            && !step.is(SpanRole::Evaluation)
            && !step.is(SpanRole::Truncated)
            && own_time < NOTABLE_MICROS.max(whole / 5)
            && has_no_outcome_of_its_own(tree, at)
    };
    (0..tree.nodes.len()).map(|at| is_plumbing(tree, metering, at) && carries_nothing(at)).collect()
}

fn is_plumbing(tree: &Tree, metering: &Metering, at: usize) -> bool {
    let Node { step, parent, end, .. } = &tree.nodes[at];
    // What is no span was put there by hand, or by a platform that has no wrappers.
    let Some(span) = &step.span else { return false };
    let is_around = *end > at + 1;
    // Of two spans for one thing, the one with the payloads stays, or else the outer one.
    let repeats = |outer: usize, inner: usize| {
        let [outer, inner] = [outer, inner].map(|at| &tree.nodes[at]);
        // A public method often only calls a private one of its name.
        outer.end == inner.end
            && (outer.step.name == inner.step.name || outer.step.name == inner.step.name.replacen("._", ".", 1))
            && (outer.step.kind == inner.step.kind || inner.step.kind == StepKind::Other)
    };
    let says_more =
        |inner: usize, outer: usize| has_payload(&tree.nodes[inner].step) && !has_payload(&tree.nodes[outer].step);
    let is_repeat = (is_around && repeats(at, at + 1) && says_more(at + 1, at))
        || (at > 0 && *parent == Some(at - 1) && repeats(at - 1, at) && !says_more(at, at - 1));
    let has_framework = span.agent_type.as_deref().is_some_and(|word| !NO_FRAMEWORK.contains(&word));
    let has_its_name = || ANYWHERE.is_match(&step.name) || (is_around && has_framework && AROUND.is_match(&step.name));
    match (step.kind, parent.map(|parent| &tree.nodes[parent].step)) {
        (StepKind::Agent | StepKind::Retrieval | StepKind::Other, _) if is_repeat => true,
        (_, None) => false,
        (StepKind::Model | StepKind::Tool, _) if metering.counted_as(at) != at => true,
        // It is no call itself, since the call is inside it.
        (StepKind::Model, _) => is_around,
        (StepKind::Agent, _) => span.agent.as_ref() != Some(&step.name) && has_its_name(),
        (StepKind::Other, Some(parent)) => {
            let is_bare = !has_payload(step) && (parent.kind == StepKind::Model || (is_around && has_framework));
            is_bare || has_its_name()
        }
        _ => false,
    }
}
