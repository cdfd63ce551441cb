//! A decision as the review step and the history show it.

use serde_json::Value;
use watchdesk_model::pointer;
use watchdesk_model::request::{Ask, Decision, Verdict};
use watchdesk_model::view::{Change, DecisionView};

use super::originals::rendered;
use crate::browse::payload::whole_tree;

/// Both in marked text.
pub fn view(ask: &Ask, decision: &Decision) -> DecisionView {
    let mut view = DecisionView { verbs: decision.verbs(), ..DecisionView::default() };
    match decision {
        Decision::Verdicts(verdicts) => {
            for ((call, verdict), index) in ask.calls.iter().zip(verdicts).zip(0..) {
                view.texts.push(match verdict {
                    Verdict::Reject(text) | Verdict::Respond(text) => {
                        Some(text.clone()).filter(|text| !text.is_empty())
                    }
                    Verdict::Approve | Verdict::Edit(_) => None,
                });
                if let Verdict::Edit(edited) = verdict {
                    compare(index, &mut Vec::new(), Some(&call.arguments), Some(edited), &mut view.changes);
                }
            }
        }
        Decision::Answer(answer) => view.answer = Some(whole_tree(answer)),
        Decision::Accept | Decision::Decline | Decision::Cancel | Decision::Skip => {}
    }
    view
}

fn compare(
    call: u32,
    path: &mut Vec<String>,
    before: Option<&Value>,
    after: Option<&Value>,
    changes: &mut Vec<Change>,
) {
    let mut inside = |key: String, before, after| {
        path.push(key);
        compare(call, path, before, after, changes);
        path.pop();
    };
    match (before, after) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            keys.for_each(|key| inside(key.clone(), old.get(key), new.get(key)));
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            (0..old.len().max(new.len())).for_each(|index| inside(index.to_string(), old.get(index), new.get(index)));
        }
        _ if before.map(rendered) == after.map(rendered) => {}
        _ => changes.push(Change {
            call,
            path: pointer(path),
            before: before.map(whole_tree),
            after: after.map(whole_tree),
        }),
    }
}
