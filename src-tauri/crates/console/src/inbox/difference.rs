//! A decision as the review step and the history show it.

use watchdesk_model::difference::side_by_side;
use watchdesk_model::pointer;
use watchdesk_model::request::{Ask, Decision, Verdict};

use super::originals::rendered;
use crate::browse::payload::whole_tree;
use crate::view::{Change, DecisionView};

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
                    side_by_side(Some(&call.arguments), Some(edited), &mut |path, before, after| {
                        if before.map(rendered) != after.map(rendered) {
                            let (before, after) = (before.map(whole_tree), after.map(whole_tree));
                            view.changes.push(Change { call: index, path: pointer(path), before, after });
                        }
                    });
                }
            }
        }
        Decision::Answer(answer) => view.answer = Some(whole_tree(answer)),
        Decision::Accept | Decision::Decline | Decision::Cancel | Decision::Skip => {}
    }
    view
}
