//! Gathers the spans that one batch brings of a trace. A file with one span a line would otherwise cost a
//! merge for each span.

use std::collections::{BTreeSet, HashMap};

use watchdesk_formats::documents::Document;

use super::Lined;

/// A trace's log records stay apart from its spans.
pub(super) fn join_traces(documents: Vec<Document>) -> Vec<Lined> {
    let mut joined: Vec<Lined> = Vec::new();
    let mut places = HashMap::new();
    for Document { executions, line, .. } in documents {
        for execution in executions {
            let is_only_spans = execution.is_trace()
                && execution.source.is_none()
                && execution.protected.is_empty()
                && execution.notes.is_empty();
            let mut index = joined.len();
            if is_only_spans {
                // Masking rules and refusals go by service, so services stay apart.
                let services: BTreeSet<_> =
                    execution.steps.iter().filter_map(|step| step.span.as_ref()?.service.clone()).collect();
                index = *places
                    .entry((execution.id.clone(), services, super::logs::has_notes(&execution)))
                    .or_insert(index);
            }
            match joined.get_mut(index) {
                Some((trace, _)) => trace.steps.extend(execution.steps),
                None => joined.push((execution, line)),
            }
        }
    }
    joined
}
