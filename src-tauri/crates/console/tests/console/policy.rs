use watchdesk_console::{config_from_toml, config_to_toml};
use watchdesk_model::Role;
use watchdesk_model::policy::GateAction;

use crate::people::{KEY, assert_refused, failure};
use crate::support::{Desk, utc};

const RULE: &str = "[[gate.rules]]\nserver = 'files'\ntool = 'write_*'\naction = 'deny'\nrisk = 'high'\n";

fn denies_all(desk: &Desk) -> bool {
    desk.settings.gate_policy().unwrap().denies_all()
}

#[test]
fn rules_can_be_added_to_what_is_shown_and_the_log_names_them() {
    let desk = Desk::new();
    desk.configure(&utc(), &(config_to_toml(&desk.settings.config().unwrap()).unwrap() + RULE)).unwrap();
    let config = desk.settings.config().unwrap();
    assert_eq!(config_from_toml(&config_to_toml(&config).unwrap()).unwrap(), config);
    assert_eq!(config.gate.verdict("files", "write_file", None).action, GateAction::Deny);

    desk.configure(&utc(), "[[gate.rules]]\naction = 'ask'").unwrap();
    let details: Vec<_> = desk.log().into_iter().filter_map(|entry| entry.detail).collect();
    assert_eq!(
        details,
        [
            "gate rule added: deny files / write_* (high risk)",
            "gate rule removed: deny files / write_* (high risk); gate rule added: ask * / *"
        ]
    );
}

#[test]
fn a_bad_rule_is_named_and_changes_nothing() {
    let desk = Desk::new();
    for (toml, cause) in [
        (RULE.replace("deny", "block"), "line 4: unknown variant `block`"),
        (RULE.replace("tool", "tools"), "unknown field `tools`"),
        ("[[gate.rules]]\ntool = 'x'".to_owned(), "missing field `action`"),
        (RULE.replace("files", ""), "gate rule 1: the server is empty"),
        (RULE.replace("write_*", "write "), "the tool has a space"),
        (RULE.replace("files", KEY), "looks like a protected value"),
        (RULE.repeat(2), "gate rule 2: rule 1 is already"),
        (RULE.repeat(501), "at most 500 rules"),
    ] {
        let message = failure(desk.configure(&utc(), &toml));
        assert!(message.contains(cause) && !message.contains(KEY), "{message}");
    }
    assert!(desk.settings.gate_policy().unwrap().rules.is_empty());
}

#[test]
fn an_operator_may_deny_all_calls_and_only_an_admin_resumes_them_or_changes_rules() {
    let (desk, ada) = Desk::with_admin();
    let oli = desk.hire(&ada, "oli", Role::Operator);
    assert_refused(desk.configure(&oli, RULE), "admin");
    assert_refused(desk.inbox.deny_all_calls(&utc(), true), "sign in");
    desk.inbox.deny_all_calls(&oli, true).unwrap();
    assert_refused(desk.inbox.deny_all_calls(&oli, false), "admin");
    assert!(denies_all(&desk) && desk.app.app_state(&Default::default()).unwrap().denies_all_calls);
    desk.inbox.deny_all_calls(&ada, false).unwrap();
    assert!(!denies_all(&desk));
    assert_eq!(desk.audited_as("deny_all"), ["(not signed in) refused", "oli ok"]);
    assert_eq!(desk.audited_as("resume_calls"), ["oli refused", "ada ok"]);
}

#[test]
fn settings_move_the_switch_only_if_they_name_it() {
    let desk = Desk::new();
    for (toml, on) in
        [("gate.deny_all = true", true), (RULE, true), ("gate.deny_all = true", true), ("gate.deny_all = false", false)]
    {
        desk.configure(&utc(), toml).unwrap();
        assert_eq!(denies_all(&desk), on, "{toml}");
    }
    assert_eq!((desk.audited_as("deny_all").len(), desk.audited_as("resume_calls").len()), (1, 1));
}
