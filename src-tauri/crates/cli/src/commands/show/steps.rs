//! The steps of an execution, as a tree in a table.

use std::io::{self, Write};

use watchdesk_console::Rendered;
use watchdesk_model::prices::Prices;
use watchdesk_model::tree::{Detached, Node};
use watchdesk_model::{Risk, marked, spend};

use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{self, Cell, format};

/// Deeper steps are indented no further, and say their depth.
const DEEPEST_DRAWN: usize = 16;
/// A table is laid out in memory, so a longer run gets several.
const TABLE_ROWS: usize = 10_000;

pub fn write(shown: &Rendered, prices: &Prices, out: &mut impl Write) -> io::Result<()> {
    let (summary, nodes) = (&shown.summary, shown.nodes());
    let columns = [
        Flexible("STEP"),
        Fixed("KIND"),
        Fixed("STATUS"),
        Number("TOOK"),
        Number("TOKENS"),
        Number("COST"),
        Flexible("NOTE"),
    ];
    let is_last = |node: &Node| node.parent.is_some_and(|parent| node.end == nodes[parent].end);
    let mut rows =
        nodes.iter().zip(branches(nodes.iter().map(|node| (node.depth, is_last(node))))).map(|(node, branch)| {
            let step = &node.step;
            let took = step.started_at.zip(step.ended_at).map(|(start, end)| end.micros_since(start) as u64 / 1000);
            let estimate = prices.estimate(step, summary.began());
            [
                format!("{branch}{}", marked::render(&step.name)).into(),
                step.kind.to_string().into(),
                format::status(step.status),
                Cell::optional(took.map(format::duration)),
                Cell::optional(spend::sum([step.input_tokens, step.output_tokens])),
                Cell::optional(step.cost.or(estimate).map(|cost| format::cost(cost, estimate.is_some(), false))),
                note(node).into(),
            ]
        });
    nodes.chunks(TABLE_ROWS).try_for_each(|some| {
        writeln!(out)?;
        terminal::table(columns, rows.by_ref().take(some.len()), &["COST", "TOKENS", "KIND"], out)
    })
}

/// The lines that lead to each row of a tree, from its depth and whether it is the last of its siblings.
pub fn branches(rows: impl Iterator<Item = (u32, bool)>) -> impl Iterator<Item = String> {
    // For each ancestor below the top: whether a sibling of it is still to come.
    let mut open: Vec<bool> = Vec::new();
    rows.map(move |(depth, is_last)| {
        let Some(above) = depth.checked_sub(1) else { return String::new() };
        open.truncate(above as usize);
        let trunk: String = open.iter().take(DEEPEST_DRAWN).map(|open| if *open { "│  " } else { "   " }).collect();
        let depth = if open.len() > DEEPEST_DRAWN { format!("({depth}) ") } else { String::new() };
        open.push(!is_last);
        format!("{trunk}{}{depth}", if is_last { "└─ " } else { "├─ " })
    })
}

pub fn why_detached(why: Detached) -> &'static str {
    match why {
        Detached::Orphan => "parent missing",
        Detached::Cycle => "its own ancestor",
    }
}

fn note(Node { step, detached, .. }: &Node) -> String {
    let risk = (step.risk == Some(Risk::High)).then_some("high risk");
    let child = step.child_execution_id.as_ref().map(|id| format!("started {id}"));
    let tokens = format::token_parts([step.cached_tokens, step.cache_write_tokens, step.reasoning_tokens]);
    let said = step.error.as_deref().or(step.model.as_deref());
    let parts = [detached.map(why_detached), risk, child.as_deref(), said, tokens.as_deref()];
    marked::render(&parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).into_owned()
}
