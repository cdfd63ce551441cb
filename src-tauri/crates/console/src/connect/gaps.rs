//! What a run lacks that its sender, or a price, could supply.

use std::collections::BTreeSet;

use watchdesk_model::tree::{Detached, Tree};
use watchdesk_model::{Outline, Status, StepKind, Summary};
use watchdesk_store::{Reader, Run};

use super::frameworks::Framework;
use crate::Result;
use crate::view::{Gap, GapKind};

impl Gap {
    fn new(kind: GapKind, title: &str, advice: &str) -> Self {
        let needs_action = !matches!(kind, GapKind::NoRootYet | GapKind::NoModelCalls);
        Self { kind, needs_action, title: title.to_owned(), advice: advice.to_owned() }
    }
}

pub fn of(reader: &Reader, row: &Summary) -> Result<Vec<Gap>> {
    let Some(stored) = reader.stored(&row.id)? else { return Ok(Vec::new()) };
    let run = reader.open_run(stored)?;
    let gaps = [root(row, &run.tree), content(reader, row, &run)?, usage(row, &run.tree)];
    Ok(gaps.into_iter().flatten().chain(prices(reader, row, &run.tree)?).collect())
}

fn root(row: &Summary, tree: &Tree) -> Option<Gap> {
    tree.nodes.iter().find(|node| node.detached == Some(Detached::Orphan))?;
    match row.status {
        Status::Running => Some(Gap::new(
            GapKind::NoRootYet,
            "No root span yet",
            "A span is sent when it ends, so the root comes last. Until then the run counts as running.",
        )),
        Status::Incomplete => Some(Gap::new(
            GapKind::NoRoot,
            "The root span never came",
            "Call `shutdown()` on the tracer provider before the program ends. If another service starts the trace, \
             have that export here too.",
        )),
        _ => None,
    }
}

/// A refused call says nothing about what the sender records.
fn answered_calls(tree: &Tree) -> impl Iterator<Item = &Outline> {
    tree.steps().filter(|step| step.kind == StepKind::Model && step.status == Status::Completed)
}

fn content(reader: &Reader, row: &Summary, run: &Run) -> Result<Option<Gap>> {
    let Some(call) = answered_calls(&run.tree).find(|call| !call.is_embedding()) else { return Ok(None) };
    if answered_calls(&run.tree).any(|call| call.has_input || call.has_output) {
        return Ok(None);
    }
    let step = reader.step(run, &call.id)?;
    let scope = step.as_ref().and_then(|step| step.attributes.get("otel.scope")?.get("name")?.as_str());
    let framework = Framework::known_by(scope.into_iter().chain(row.agent_type.as_deref()));
    let is_missing = !framework.sends_only_prompts || row.subject.is_none();
    Ok(is_missing.then(|| Gap::new(GapKind::NoContent, "Spans have no message content", &framework.content)))
}

fn usage(row: &Summary, tree: &Tree) -> Option<Gap> {
    if row.model_calls == 0 {
        let advice = "If the agent called a model, its client is not instrumented. Pick its framework for the lines.";
        return (row.status != Status::Running).then(|| Gap::new(GapKind::NoModelCalls, "No model calls", advice));
    }
    answered_calls(tree).next()?;
    let title = match row.input_tokens.or(row.output_tokens) {
        None => "Model calls have no token counts",
        Some(_) if row.tokens_partial => "Some model calls have no token counts",
        Some(_) => return None,
    };
    let advice = "A streamed call to OpenAI's chat API needs `stream_options={\"include_usage\": True}`. Spans of \
                  your own need `gen_ai.usage.input_tokens` and `gen_ai.usage.output_tokens`.";
    Some(Gap::new(GapKind::NoTokens, title, advice))
}

fn prices(reader: &Reader, row: &Summary, tree: &Tree) -> Result<Vec<Gap>> {
    if row.cost.is_some() && !row.cost_partial {
        return Ok(Vec::new());
    }
    let (prices, at) = (reader.prices()?, row.began());
    let uncosted =
        answered_calls(tree).filter(|call| call.cost.is_none() && call.input_tokens.or(call.output_tokens).is_some());
    let priced_by: BTreeSet<_> =
        uncosted.map(|call| (call.model.as_deref().or(row.model.as_deref()), call.provider.as_deref())).collect();
    let lacks_price = |(model, provider): &(Option<&str>, Option<&str>)| {
        model.is_none_or(|model| prices.quote(*provider, model, at).is_none())
    };
    let models: BTreeSet<_> = priced_by.into_iter().filter(lacks_price).map(|(model, _)| model).collect();
    let gap = |model: Option<&str>| match model {
        Some(model) => {
            let advice = "Add one under Settings, Prices. The stored runs then get their cost.";
            Gap::new(GapKind::NoPrice, &format!("No price for {model}"), advice)
        }
        None => {
            let advice = "Without `gen_ai.request.model` or `gen_ai.response.model`, their tokens cannot be priced.";
            Gap::new(GapKind::NoModelName, "Model calls name no model", advice)
        }
    };
    Ok(models.into_iter().map(gap).collect())
}
