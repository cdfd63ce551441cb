//! The tree of runs that an execution is in.

use std::io::{self, Write};

use watchdesk_console::Rendered;
use watchdesk_console::view::{ChildWarning, ChildWarnings, Lineage, LineageRow};
use watchdesk_model::{lineage, marked};

use super::steps::{branches, why_detached};
use crate::terminal::Column::{Fixed, Flexible, Number};
use crate::terminal::{Cell, Table, format};

pub fn write(tree: &Lineage, shown: &Rendered, out: &mut impl Write) -> io::Result<()> {
    if tree.rows.len() < 2 && !tree.pruned {
        return Ok(());
    }
    writeln!(out, "\nLineage: {}", totals(tree))?;
    let awaited = lineage::awaited(&shown.execution);
    let plain = |text: &Option<String>| Cell::optional(text.as_deref().map(marked::render));
    let row = |(LineageRow { run, detached, .. }, branch): (&LineageRow, String)| {
        let id = marked::render(&run.external_id).into_owned();
        let notes = [
            (run.id.as_ref() == Some(&shown.summary.id)).then_some("this run"),
            awaited.contains(&id).then_some("waited for"),
            run.id.is_none().then_some("not in Watchdesk"),
            (run.headless == Some(true)).then_some("headless"),
            detached.map(why_detached),
        ];
        [
            format!("{branch}{id}").into(),
            plain(&run.agent),
            plain(&run.run_type),
            run.status.map_or_else(|| plain(&None), format::status),
            Cell::optional(run.duration_ms.map(format::duration)),
            notes.into_iter().flatten().collect::<Vec<_>>().join("; ").into(),
            plain(&run.subject),
        ]
    };
    let rows = tree.rows.iter().zip(branches(tree.rows.iter().map(|row| (row.depth, row.last)))).map(row);
    let columns = [
        Fixed("RUN"),
        Flexible("AGENT"),
        Fixed("TYPE"),
        Fixed("STATUS"),
        Number("TOOK"),
        Flexible("NOTE"),
        Flexible("SUBJECT"),
    ];
    Table::new(columns, rows).sparing(&["TOOK", "SUBJECT", "TYPE"]).write(out)
}

/// One line for each, which names its run.
pub fn warnings(ChildWarnings { entries, cut }: &ChildWarnings) -> String {
    let line = |ChildWarning { run, diagnostic }: &ChildWarning| {
        let agent = run.agent.as_ref().map(|agent| format!(" ({agent})")).unwrap_or_default();
        let line = format!("{} in {}{agent}: {}", diagnostic.level, run.external_id, diagnostic.message);
        marked::render(&line).into_owned()
    };
    let more = cut.then(|| "Only the nearest runs were looked at.".to_owned());
    entries.iter().map(line).chain(more).collect::<Vec<_>>().join("\n")
}

fn totals(Lineage { totals, pruned, cut, .. }: &Lineage) -> String {
    let some = |count: u32, what: &str| (count > 0).then(|| format!("{count} {what}"));
    let cost = totals.cost.map(|cost| format::cost(cost, totals.cost_estimated, totals.cost_partial));
    let parts = [
        Some(format::counted(totals.runs.into(), "run")),
        some(totals.failed, "failed"),
        some(totals.missing, "missing"),
        totals.tokens.map(|tokens| format::saying_partial(format::counted(tokens, "token"), totals.tokens_partial)),
        cost.map(|cost| format::saying_partial(format!("cost {cost}"), totals.cost_partial)),
        totals.elapsed_ms.map(format::duration),
        pruned.then(|| "the source has dropped others".to_owned()),
        cut.then(|| "only the nearest are shown".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
