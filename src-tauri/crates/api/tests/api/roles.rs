use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_api::{COMMANDS, Client};
use watchdesk_console::{Cancel, Console, Error, Options, Result};
use watchdesk_model::Role;

const PASSPHRASE: &str = "opens the desk";

fn call(client: &Client, command: &str, args: Value) -> Result<Value> {
    client.call(command, args, Cancel::default(), &|_, _| {}).map(|json| serde_json::from_str(&json).unwrap())
}

/// A client for nobody and one for each role, lowest first, on one console. Accounts are named after their roles.
fn team(dir: &TempDir) -> Vec<(Option<Role>, Client)> {
    let console = Console::open(Options { data_dir: Some(dir.path().to_owned()), ..Options::default() }).unwrap();
    let run =
        json!({"id": "r1", "status": "completed", "started_at": "2026-03-10T23:00:00Z", "input": "to a@example.com"});
    console.ingest.push_executions(run.to_string().as_bytes(), None).unwrap();
    let admin = Client::new(console.clone());
    call(&admin, "set_up", json!({"name": "admin", "passphrase": PASSPHRASE})).unwrap();
    let hire = |role: Role| {
        let (client, account) =
            (Client::new(console.clone()), json!({"name": role, "role": role, "passphrase": PASSPHRASE}));
        call(&admin, "add_user", account.clone()).unwrap();
        call(&client, "sign_in", account).unwrap();
        (Some(role), client)
    };
    vec![
        (None, Client::new(console.clone())),
        hire(Role::Operator),
        hire(Role::Investigator),
        (Some(Role::Admin), admin),
    ]
}

fn refusals(client: &Client) -> Vec<Value> {
    let log = call(client, "audit", json!({"filter": {}, "limit": 1000})).unwrap();
    log["entries"].as_array().unwrap().iter().filter(|entry| entry["outcome"] == "refused").cloned().collect()
}

#[test]
fn every_command_is_refused_below_its_role_and_admitted_from_it_on() {
    let dir = TempDir::new().unwrap();
    let (team, mut refused) = (team(&dir), 0);
    for command in COMMANDS {
        for (role, client) in &team {
            // No command takes such arguments, so one that is admitted stops at reading them.
            let outcome = call(client, command.name, json!(false));
            if *role < command.needs.map(|(role, _)| role) {
                assert!(matches!(outcome, Err(Error::Refused(_))), "{} as {role:?}: {outcome:?}", command.name);
                refused += 1;
            } else {
                assert!(matches!(outcome, Err(Error::Invalid(_))), "{} as {role:?}: {outcome:?}", command.name);
            }
        }
    }
    assert_eq!(refusals(&team[0].1).len(), refused);
}

#[test]
fn the_roles_are_those_of_the_manual() {
    let needing = |role| {
        let named = COMMANDS.iter().filter(|one| one.needs.is_some_and(|(least, _)| least == role));
        named.map(|one| one.name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        needing(Role::Operator),
        "change_passphrase resolve_problem ignore_problem reopen_problem add_note edit_note remove_note \
         decide refuse_all resolve_unknown dismiss cancel_run deny_all_calls start_run give_up_start"
    );
    assert_eq!(needing(Role::Investigator), "reveal find_by_value");
    assert_eq!(
        needing(Role::Admin),
        "new_recovery_code confirm_recovery_code add_user set_role remove_user reset_passphrase save_source remove_source \
         preview_erase erase add_token revoke_token apply_config set_price_table mask_stored \
         add_webhook test_webhook remove_webhook allow_read_only always_allow"
    );
}

#[test]
fn two_people_with_different_roles_and_zones_work_at_once() {
    let dir = TempDir::new().unwrap();
    let [_, (_, operator), (_, investigator), _] = &team(&dir)[..] else { panic!("four clients") };
    for (client, zone) in [(operator, "Pacific/Auckland"), (investigator, "UTC")] {
        call(client, "set_preferences", json!({"preferences": {"zone": zone}})).unwrap();
    }
    let id = operator.console.browse.resolve("r1").unwrap();
    let value_id = operator.console.exports.rendered(&id).unwrap().json().unwrap()["protected"][0]["id"].clone();
    let work = |client| {
        let by_the_tenth = call(client, "counts", json!({"query": "until:2026-03-10"})).unwrap()["total"].clone();
        let zone = call(client, "app_state", json!({})).unwrap()["zone"].clone();
        let revealed = call(client, "reveal", json!({"value_id": value_id, "reason": "ticket"}));
        json!([by_the_tenth, zone, revealed.ok().map(|shown| shown["value"].clone())])
    };
    std::thread::scope(|both| {
        both.spawn(|| assert_eq!(work(operator), json!([0, "Pacific/Auckland", null])));
        both.spawn(|| assert_eq!(work(investigator), json!([1, "UTC", "a@example.com"])));
    });
    let [attempt] = &refusals(operator)[..] else { panic!("one refusal") };
    assert_eq!(
        json!([attempt["actor"], attempt["action"], attempt["value_id"], attempt["execution_id"]]),
        json!(["operator", "reveal", value_id, id])
    );

    // What one revealed is not the other's to copy, and one's lock is not the other's.
    assert!(matches!(operator.console.reveals.copy_revealed(&operator.session), Err(Error::Refused(_))));
    call(operator, "lock", json!({})).unwrap();
    assert!(investigator.console.reveals.copy_revealed(&investigator.session).is_ok());
    assert_eq!([operator, investigator].map(|client| client.caller().unwrap().name().is_some()), [false, true]);
}

#[test]
fn an_unknown_command_or_a_missing_argument_is_named() {
    let dir = TempDir::new().unwrap();
    let console = Console::open(Options { data_dir: Some(dir.path().to_owned()), ..Options::default() }).unwrap();
    let failure = |command| call(&Client::new(console.clone()), command, json!({})).unwrap_err().to_string();
    assert_eq!(failure("drop_all"), "there is no such command");
    assert_eq!(failure("execution"), "the command execution: missing field `id`");
}
