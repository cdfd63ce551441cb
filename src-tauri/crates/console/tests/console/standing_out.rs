use serde_json::json;

use crate::support::{Desk, utc};

const START_MS: u64 = 1_773_100_800_000;

/// A run an hour, for 20 users. From the 120th on, which starts 15 March, 2.14 fails for the plan `pro`.
fn incident() -> Desk {
    let desk = Desk::new();
    let run = |n: u64| {
        let (user, is_new) = (n % 20, n >= 120);
        let (revision, plan) = (if is_new { "2.14" } else { "2.13" }, if user < 8 { "pro" } else { "free" });
        let fails = is_new && user < 8;
        json!({
            "id": n, "status": if fails { "failed" } else { "completed" }, "agent": "Desk", "revision": revision,
            "started_at": START_MS + n * 3_600_000, "user_id": format!("u{user}"),
            "metadata": {"plan": plan, "owner": format!("{plan}@example.org"), "request": n, "langgraph_step": fails},
        })
    };
    let other =
        |n: u64| json!({"id": n, "status": "completed", "agent": "Other", "revision": "2.14", "started_at": START_MS});
    desk.push((0..200).map(run).chain((200..230).map(other)).collect());
    desk
}

#[test]
fn the_release_and_the_group_stand_out_in_any_period_and_a_click_narrows() {
    let desk = incident();
    let stands_out = |query: &str| desk.browse.stands_out(&utc(), query).unwrap();
    let all = stands_out("status:failed");
    let owner = desk.show("0")["metadata"]["owner"].as_str().unwrap().to_owned();
    assert!(owner.starts_with("[masked:email:"));
    let group = format!("meta.owner {owner} (also meta.plan pro): 100 % of these, 29 % of the others");
    assert_eq!(all.sentences(), ["revision 2.14: 100 % of these, 29 % of the others", &group]);
    assert_eq!((all.runs, all.others, all.sampled), (32, 168, false));
    assert_eq!(all.findings[2].same_as.as_deref(), Some("meta.owner"));
    all.findings.iter().for_each(|one| assert_eq!(desk.found(&one.query).len(), 32, "{}", one.query));

    let fields = |query: &str| {
        Vec::from_iter(stands_out(query).findings.into_iter().map(|one| (one.field, one.includes_earlier)))
    };
    let named = |field: &str, includes_earlier| (field.to_owned(), includes_earlier);
    assert_eq!(fields(&all.findings[0].query), [named("meta.owner", false), named("meta.plan", false)]);
    assert!(fields("status:failed since:2026-03-16 until:2026-03-19").contains(&named("revision", true)));
    for query in ["", "agent:Desk since:2026-03-16", "status:cancelled", "meta.plan:pro", "user:u1", "meta.request:130"]
    {
        assert_eq!(fields(query), [], "{query}");
    }
}
