//! What one person does stays theirs.

use serde_json::{Value, json};
use watchdesk_api::{COMMANDS, COSTS, Command};
use watchdesk_model::Role;

use super::team::{EMAIL, Person, Team, run};

async fn state(person: &Person) -> Value {
    let state = person.call("app_state", json!({})).await;
    let by_the_tenth = person.call("counts", json!({"query": "until:2026-03-10"})).await;
    json!([state["zone"], state["preferences"]["theme"], by_the_tenth["total"]])
}

#[tokio::test(flavor = "multi_thread")]
async fn zones_preferences_reveals_and_progress_are_each_persons_own() {
    let team = Team::start().await;
    let ada = team.sign_in("ada").await.with("watchdesk-zone", "UTC");
    let otto = team.hire("otto", Role::Operator).await.with("watchdesk-zone", "Pacific/Auckland");
    let (mut hers, mut his) = (ada.events().await, otto.events().await);

    otto.call("set_preferences", json!({"preferences": {"theme": "dark"}})).await;
    assert_eq!(state(&ada).await, json!(["UTC", "system", 1]));
    assert_eq!(state(&otto).await, json!(["Pacific/Auckland", "dark", 0]));
    assert_eq!(team.console.app.preferences().unwrap(), Default::default());

    ada.call("reveal", json!({"value_id": team.value_id(), "reason": "ticket"})).await;
    assert_eq!(otto.status("copy_revealed", json!({})).await, 403);
    assert_eq!(ada.call("copy_revealed", json!({})).await, EMAIL);

    assert_eq!(ada.post("import_file?name=hers.jsonl", run("r2")).await.status, 200);
    hers.wait_for("hers.jsonl").await;
    his.wait_for("event: changed").await;
    otto.call("lock", json!({})).await;
    let heard = his.wait_for_end().await;
    assert!(heard.lines().filter(|line| line.starts_with("data:")).all(|line| line == "data: null"), "{heard}");

    // They follow the account, and go with it.
    assert_eq!(state(&team.sign_in("otto").await).await[1], "dark");
    ada.call("remove_user", json!({"name": "otto"})).await;
    assert_eq!(state(&team.hire("otto", Role::Operator).await).await[1], "system");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_open_at_ones_own_desk_may_need_more_on_a_server() {
    let team = Team::start().await;
    let (ada, otto) = (team.sign_in("ada").await, team.hire("otto", Role::Operator).await);
    let stricter = COMMANDS.iter().filter(|command| command.needs_on_a_server != command.needs);
    let stricter: Vec<_> = stricter.map(|command| command.name).collect();
    assert_eq!(stricter, ["test_source", "preview_source", "pause_source", "dry_run", "try_rules"]);
    for command in stricter {
        // Without arguments, one that is admitted stops at reading them.
        assert_eq!([otto.status(command, json!({})).await, ada.status(command, json!({})).await], [403, 400]);
    }

    let view = |name: &str| json!({"view": {"name": name, "query": "status:failed", "owner": "otto"}});
    ada.call("save_view", view("Hers")).await;
    otto.call("save_view", view("His")).await;
    assert_eq!(otto.status("save_view", view("hers")).await, 403);
    assert_eq!(otto.status("save_view", json!({"view": {"name": "Taken"}, "was": "Hers"})).await, 403);
    let refusal = otto.post("remove_view", json!({"name": "Hers"})).await.json();
    assert_eq!(refusal["message"], "only ada or an admin can change the view \"Hers\"");
    ada.call("save_view", view("His")).await;
    otto.call("remove_view", json!({"name": "His"})).await;
    assert_eq!(otto.call("saved_views", json!({})).await.as_array().unwrap().len(), 1);

    assert_eq!(otto.status("counts", json!({"query": "x".repeat(3 << 20)})).await, 413);
    assert_eq!(otto.status("summaries", json!({"ids": vec!["0123456789abcdef"; 10_001]})).await, 413);
    assert_eq!(otto.status("audit", json!([{}, null, u32::MAX])).await, 400);
    assert_eq!(otto.post("counts", "{").await.status, 400);
}

#[test]
fn each_command_with_a_cost_is_in_the_table() {
    for (cost, name) in COSTS.iter().flat_map(|(cost, names)| names.iter().map(move |name| (*cost, name))) {
        assert_eq!(Command::named(name).map(Command::cost).ok(), Some(cost), "{name}");
    }
}
