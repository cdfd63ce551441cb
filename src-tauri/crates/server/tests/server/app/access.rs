//! Nothing without a session, and how one ends.

use secrecy::ExposeSecret;
use serde_json::json;
use watchdesk_api::COMMANDS;
use watchdesk_console::Engine;
use watchdesk_model::Role;

use super::team::{PASSPHRASE, Team};

const OTHER_POSTS: [&str; 7] = [
    "export_list",
    "export_execution",
    "export_audit",
    "save_output",
    "import_file",
    "copy_revealed",
    "no_such_command",
];

#[tokio::test(flavor = "multi_thread")]
async fn every_route_is_closed_without_a_session_and_to_a_senders_token() {
    let team = Team::start().await;
    let (ada, gone) = (team.sign_in("ada").await, team.sign_in("ada").await);
    gone.call("lock", json!({})).await;
    let token = team.console.keys.listener_token().unwrap();
    let (token, cookie) = (token.expose_secret(), ada.headers["cookie"].split('=').next().unwrap());
    let outsiders = [
        team.stranger(),
        team.stranger().with("authorization", &format!("Bearer {token}")),
        team.stranger().with("cookie", &format!("{cookie}={token}")),
        ada.with("origin", "http://elsewhere.example"),
        gone,
    ];
    let commands = COMMANDS.iter().map(|command| command.name).filter(|name| *name != "sign_in");
    for command in commands.chain(OTHER_POSTS) {
        for outsider in outsiders.iter().chain([&ada.without("origin")]) {
            let answer = outsider.post(command, json!({})).await;
            assert_eq!((answer.status, &answer.json()["code"]), (401, &json!("refused")), "{command}");
        }
    }
    for path in ["/api/events", "/api/download/1", "/api/inbox", "/api/"] {
        for outsider in &outsiders {
            assert_eq!(outsider.get(path).await.status, 401, "{path}");
        }
    }
    assert_eq!(ada.call("inbox", json!({})).await, json!([]));
    assert_eq!(ada.status("no_such_command", json!({})).await, 404);
    assert_eq!(team.audit("lock"), ["ada ok by hand"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_another_process_does_to_an_account_holds_at_once_and_ends_its_streams() {
    let team = Team::start().await;
    let (terminal, ada) = &team.terminal;
    let ines = team.hire("ines", Role::Investigator).await;
    let reveal = json!({"value_id": team.value_id(), "reason": "ticket"});
    ines.call("reveal", reveal.clone()).await;

    let events = ines.events().await;
    terminal.access.set_role(ada, "ines", Role::Operator).unwrap();
    assert_eq!([ines.status("reveal", reveal).await, ines.status("copy_revealed", json!({})).await], [403, 403]);
    events.wait_for_end().await;

    let events = ines.events().await;
    terminal.access.reset_passphrase(ada, "ines", &PASSPHRASE.into()).unwrap();
    assert_eq!(ines.status("inbox", json!({})).await, 401);
    events.wait_for_end().await;

    // Nobody calls anything this time.
    let ines = team.sign_in("ines").await;
    let events = ines.events().await;
    terminal.access.remove_user(ada, "ines").unwrap();
    events.wait_for_end().await;
    assert_eq!(ines.status("inbox", json!({})).await, 401);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_ends_at_a_restart_and_when_only_its_page_is_busy() {
    let team = Team::start().await;
    let before = team.sign_in("ada").await;
    let events = before.events().await;
    let team = team.restart().await;
    events.wait_for_end().await;
    assert_eq!(before.status("inbox", json!({})).await, 401);

    let ada = team.sign_in("ada").await;
    let events = ada.events().await;
    let mut config = team.console.settings.config().unwrap();
    config.accounts.lock_after_seconds = 1;
    team.terminal.0.settings.apply_config(&team.terminal.1, config).unwrap();
    while ada.status("inbox", json!({})).await == 200 {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    events.wait_for_end().await;
    assert_eq!(ada.status("touch", json!({})).await, 401);
}

#[tokio::test(flavor = "multi_thread")]
async fn changing_ones_passphrase_keeps_that_session_and_ends_the_others() {
    let team = Team::start().await;
    let (here, elsewhere) = (team.sign_in("ada").await, team.sign_in("ada").await);
    let changing = here.call("change_passphrase", json!({"present": PASSPHRASE, "passphrase": "another one"}));
    let polling = async {
        loop {
            here.call("waiting_count", json!({})).await;
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::select! {
        _ = changing => {}
        () = polling => {}
    }
    assert_eq!([here.status("inbox", json!({})).await, elsewhere.status("inbox", json!({})).await], [200, 401]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_teams_server_does_not_give_way_to_a_window() {
    let dir = tempfile::TempDir::new().unwrap();
    let options = watchdesk_console::Options { data_dir: Some(dir.path().to_owned()), ..Default::default() };
    let console = watchdesk_console::Console::open(options).unwrap();
    let claim = Engine::claim_for_team(&console).unwrap();
    assert!(Engine::for_window(&console).await.err().unwrap().to_string().contains("--connect URL"));
    drop(claim);
    let _window = Engine::for_window(&console).await.unwrap();
    assert!(Engine::claim_for_team(&console).err().unwrap().to_string().contains("quit it first"));
}
