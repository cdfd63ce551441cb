use std::collections::BTreeMap;

use serde_json::{Value, json};
use watchdesk_model::conversation::ConversationRow;
use watchdesk_model::page::Paging;

use crate::support::Desk;

fn run(id: &str, conversation: &str, agent: &str, second: u64) -> Value {
    json!({"id": id, "status": "completed", "conversation_id": conversation, "agent": agent, "started_at": second})
}

/// Read two at a time.
fn all(desk: &Desk, agent: Option<&str>) -> Vec<ConversationRow> {
    let (mut rows, mut paging) = (Vec::new(), Paging { after: None, limit: 2 });
    loop {
        let page = desk.browse.conversations(agent, &paging).unwrap();
        rows.extend(page.rows);
        paging.after = page.next;
        if paging.after.is_none() {
            return rows;
        }
    }
}

fn listed(desk: &Desk, agent: Option<&str>) -> Vec<String> {
    let row = |ConversationRow { key, executions, first, latest }: ConversationRow| {
        format!("{} {executions} {}..{}", key.id, first.external_id, latest.external_id)
    };
    all(desk, agent).into_iter().map(row).collect()
}

#[test]
fn a_conversation_has_one_row_however_many_agents_take_part() {
    let desk = Desk::new();
    desk.push(json!([
        run("a3", "a", "Billing", 50),
        run("a1", "a", "Desk", 10),
        run("a2", "a", "Desk", 20),
        run("b1", "b", "Desk", 30),
        {"id": "c1", "status": "running", "conversation_id": "c", "started_at": 40},
        {"id": "o1", "status": "running", "conversation_id": "a", "started_at": 5, "source": "other"},
        {"id": "none", "status": "running", "agent": "Loner"},
    ]));

    assert_eq!(listed(&desk, None), ["a 3 a1..a3", "c 1 c1..c1", "b 1 b1..b1", "a 1 o1..o1"]);
    assert_eq!(listed(&desk, Some("desk")), ["b 1 b1..b1", "a 3 a1..a2"]);
    assert_eq!(desk.browse.conversing_agents().unwrap(), ["Billing", "Desk"]);

    let key = desk.browse.execution(&desk.browse.resolve("a2").unwrap()).unwrap().conversation.unwrap();
    let first = desk.browse.conversation_executions(&key, &Paging { after: None, limit: 2 }).unwrap();
    let second = desk.browse.conversation_executions(&key, &Paging { after: first.next, limit: 2 }).unwrap();
    assert_eq!(Vec::from_iter(first.rows.iter().chain(&second.rows).map(|row| &row.external_id)), ["a3", "a2", "a1"]);
    assert_eq!(second.next, None);
    assert_eq!(desk.found(&desk.browse.conversation(&key).unwrap().query), ["a1", "a2", "a3"]);
}

#[test]
fn a_protected_id_is_grouped_by_its_fingerprint() {
    let desk = Desk::new();
    desk.push(json!([
        run("1", "kim@example.com", "Desk", 1),
        run("2", "Kim@Example.com", "Desk", 2),
        run("3", "lee@example.com", "Desk", 3),
    ]));

    let rows = all(&desk, None);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.executions)), [1, 2]);
    assert_eq!(desk.found(&desk.browse.conversation(&rows[1].key).unwrap().query), ["1", "2"]);
    assert!(!format!("{rows:?}").contains("kim@") && !desk.holds("kim@example.com"));
}

#[test]
fn ids_that_arrive_masked_without_a_fingerprint_are_not_one_conversation() {
    let desk = Desk::new();
    let protected = json!([{"path": "/conversation_id", "class": "sensitive", "kind": "value"}]);
    for id in ["1", "2"] {
        desk.push(
            json!({"id": id, "status": "completed", "conversation_id": "[masked:value]", "protected": protected}),
        );
    }

    assert_eq!(all(&desk, None), []);
}

#[test]
fn the_list_follows_every_change_and_removal() {
    let (desk, mut rng, mut truth) = (Desk::new(), fastrand::Rng::with_seed(5), BTreeMap::new());
    for round in 0..120 {
        let (id, conversation) = (format!("r{}", rng.u8(..14)), format!("c{}", rng.u8(..4)));
        let (agent, second) = (["Desk", "desk", "Billing"][rng.usize(..3)], rng.u64(1..1000) * 1000 + round);
        if rng.u8(..5) == 0 {
            desk.sql().execute("DELETE FROM executions WHERE external_id = ?1", [&id]).unwrap();
            truth.remove(&id);
        } else {
            desk.push(run(&id, &conversation, agent, second));
            truth.insert(id, (second, conversation, agent));
        }
        let mut runs: Vec<_> =
            truth.iter().map(|(id, (second, conversation, agent))| (second, id, conversation, agent)).collect();
        runs.sort();
        for wanted in [None, Some("Desk")] {
            let mut expected: Vec<String> = Vec::new();
            for (_, latest, conversation, agent) in runs.iter().rev() {
                let is_listed = expected.iter().any(|row| row.starts_with(*conversation));
                if !is_listed && wanted.is_none_or(|wanted| agent.eq_ignore_ascii_case(wanted)) {
                    let own: Vec<_> = runs.iter().filter(|run| run.2 == *conversation).collect();
                    expected.push(format!("{conversation} {} {}..{latest}", own.len(), own[0].1));
                }
            }
            assert_eq!(listed(&desk, wanted), expected, "round {round}");
        }
    }
}
