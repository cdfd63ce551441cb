use serde_json::json;
use watchdesk_model::Paging;
use watchdesk_model::query::Field;

use crate::overview::{causes, groups};
use crate::support::{Desk, utc};

/// One name in three spellings, of which the last has a combining accent, and another name.
fn desk() -> Desk {
    let desk = Desk::new();
    for (n, name) in ["Éclair Straße", "éclair strasse", "E\u{301}CLAIR STRASSE", "Eclair Straße"].iter().enumerate()
    {
        let mut run = json!({"id": n, "status": "failed", "started_at": n + 1, "conversation_id": (n / 2).to_string(),
            "steps": [{"id": "s", "kind": "tool", "name": name}]});
        for key in "agent agent_type trigger environment revision target automation run_type model error".split(' ') {
            run[key] = json!(name);
        }
        desk.push(run);
    }
    desk
}

#[test]
fn every_filter_on_a_name_ignores_case_and_encoding_but_not_accents() {
    let desk = desk();
    desk.push(json!({"id": "other", "status": "completed", "source": "Üben"}));
    assert_eq!(desk.found("source:üBEN"), ["other"]);
    for field in
        "agent type trigger environment revision target automation run_type model tool error failed_with".split(' ')
    {
        assert_eq!(desk.found(&format!("{field}:\"éclair straße\"")), ["0", "1", "2"], "{field}");
        assert_eq!(desk.found(&format!("-{field}:\"e\u{301}clair STRASSE\"")), ["3", "other"], "{field}");
    }
}

#[test]
fn spellings_of_one_name_are_one_choice_one_group_and_one_completion() {
    let desk = desk();
    let counts = desk.browse.counts(&utc(), "agent:\"ÉCLAIR STRASSE\"", None).unwrap();
    let choices = &counts.facets.iter().find(|facet| facet.field == Field::Agent).unwrap().choices;
    assert_eq!(Vec::from_iter(choices.iter().map(|one| (one.count, one.selected))), [(3, true), (1, false)]);

    for groups in ["agent", "model"].map(|field| groups(&desk, field)) {
        assert_eq!(Vec::from_iter(groups.iter().map(|group| group.totals.runs)), [3, 1]);
    }
    assert_eq!(Vec::from_iter(causes(&desk).iter().map(Vec::len)), [3, 1]);
    for typed in ["agent:éc", "environment:e\u{301}c", "tool:ÉC"] {
        assert_eq!(desk.browse.complete(typed).unwrap().len(), 1, "{typed}");
    }

    assert_eq!(desk.browse.conversing_agents().unwrap().len(), 2);
    let held = desk.browse.conversations(Some("ÉCLAIR STRASSE"), &Paging { after: None, limit: 9 }).unwrap().rows;
    assert_eq!(Vec::from_iter(held.iter().map(|row| row.latest.external_id.as_str())), ["2", "1"]);
}
