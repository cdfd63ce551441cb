//! Why a run that completed is degraded.

use std::collections::HashMap;

use watchdesk_model::tool_calls::ToolCalls;
use watchdesk_model::tree::Tree;

use crate::view::Degradation;

/// One entry for each tool: first those that failed, in the order of their calls.
pub(super) fn degraded_by(tree: &Tree) -> Vec<Degradation> {
    let (tools, mut all, mut by_tool) = (ToolCalls::of(tree), Vec::new(), HashMap::new());
    let failures = tools.failures().filter(|call| !call.made_good).map(|call| (call, 0));
    let loops = tools.loops.iter().filter_map(|one| Some((&tools.calls[*one.calls.first()?], one.calls.len() as u32)));
    for (call, loop_calls) in failures.chain(loops) {
        let at = *by_tool.entry(call.name).or_insert(all.len());
        if at == all.len() {
            let (tool, step_id) = (call.name.to_owned(), tree.nodes[call.step].step.id.clone());
            all.push(Degradation { tool, step_id, failed_calls: 0, error: call.error.map(str::to_owned), loop_calls });
        }
        all[at].failed_calls += u32::from(loop_calls == 0);
        all[at].loop_calls = all[at].loop_calls.max(loop_calls);
    }
    all
}
