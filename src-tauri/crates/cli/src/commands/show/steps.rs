//! The steps of an execution, as a tree in a table.

use std::io::{self, Write};

use watchdesk_console::Rendered;
use watchdesk_model::tree::{Detached, Node};
use watchdesk_model::{Risk, marked};

use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{Cell, Table, format};

/// Deeper steps are indented no further, and say their depth.
const DEEPEST_DRAWN: usize = 16;

pub fn write(Rendered { nodes, .. }: &Rendered, out: &mut impl Write) -> io::Result<()> {
    if nodes.is_empty() {
        return Ok(());
    }
    let columns =
        [Flexible("STEP"), Fixed("KIND"), Fixed("STATUS"), Number("TOOK"), Number("TOKENS"), Flexible("NOTE")];
    let rows = nodes.iter().zip(branches(nodes)).map(|(node, branch)| {
        let step = &node.step;
        let took = step.started_at.zip(step.ended_at).map(|(start, end)| end.micros_since(start) as u64 / 1000);
        [
            format!("{branch}{}", marked::render(&step.name)).into(),
            step.kind.to_string().into(),
            format::status(step.status),
            Cell::optional(took.map(format::duration)),
            Cell::optional(format::tokens(step.input_tokens, step.output_tokens)),
            note(node).into(),
        ]
    });
    writeln!(out)?;
    Table::new(columns, rows).sparing(&["TOKENS", "KIND"]).write(out)
}

/// The lines that lead to each step.
fn branches(nodes: &[Node]) -> impl Iterator<Item = String> {
    // For each ancestor below the top: whether a sibling of it is still to come.
    let mut open: Vec<bool> = Vec::new();
    nodes.iter().map(move |node| {
        let Some(parent) = node.parent else { return String::new() };
        let is_last = node.end == nodes[parent].end;
        open.truncate(node.depth as usize - 1);
        let trunk: String = open.iter().take(DEEPEST_DRAWN).map(|open| if *open { "│  " } else { "   " }).collect();
        let depth = if open.len() > DEEPEST_DRAWN { format!("({}) ", node.depth) } else { String::new() };
        open.push(!is_last);
        format!("{trunk}{}{depth}", if is_last { "└─ " } else { "├─ " })
    })
}

fn note(Node { step, detached, .. }: &Node) -> String {
    let detached = detached.map(|why| match why {
        Detached::Orphan => "parent missing",
        Detached::Cycle => "its own ancestor",
    });
    let risk = (step.risk == Some(Risk::High)).then_some("high risk");
    let parts: Vec<_> =
        [detached, risk, step.error.as_deref().or(step.model.as_deref())].into_iter().flatten().collect();
    marked::render(&parts.join("; ")).into_owned()
}
