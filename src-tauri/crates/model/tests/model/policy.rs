use watchdesk_model::Risk::{self, High, Low, Medium};
use watchdesk_model::policy::GateAction::{self, Allow, Ask, Deny};
use watchdesk_model::policy::{GatePolicy, GateRule, Ground, Ruling, SeenServer, SeenTool, ToolHints};

const READS: Option<ToolHints> = Some(ToolHints { read_only: Some(true), destructive: None });
const SILENT: Option<ToolHints> = Some(ToolHints { read_only: None, destructive: None });

fn policy(rules: &[(&str, &str, GateAction, Option<Risk>)]) -> GatePolicy {
    let rules = rules.iter().map(|&(server, tool, action, risk)| GateRule {
        server: server.into(),
        tool: tool.into(),
        action,
        risk,
        people: None,
        role: None,
    });
    GatePolicy { deny_all: None, rules: rules.collect() }
}

#[test]
fn without_rules_every_tool_asks_and_its_hints_give_the_risk() {
    for (read_only, destructive, risk) in [
        (Some(true), None, Low),
        (Some(true), Some(true), Low),
        (Some(false), Some(false), Medium),
        (None, Some(false), Medium),
        (Some(false), None, High),
        (None, None, High),
    ] {
        let ruling = policy(&[]).verdict("files", "any", Some(ToolHints { read_only, destructive }));
        assert_eq!(ruling, Ruling { action: Ask, risk, ground: Ground::NoRule });
    }
}

#[test]
fn a_ruling_names_its_rule_and_the_switch_beats_the_rule() {
    let mut policy = policy(&[("files", "get-env", Ask, Some(High)), ("files", "touch", Allow, None)]);
    let by = |index: usize| Ground::Rule(policy.rules[index].clone());
    assert_eq!(policy.verdict("files", "get-env", READS), Ruling { action: Ask, risk: High, ground: by(0) });
    assert_eq!(policy.verdict("files", "touch", SILENT), Ruling { action: Allow, risk: High, ground: by(1) });
    assert_eq!(policy.verdict("mail", "touch", SILENT).action, Ask);
    policy.deny_all = Some(true);
    for tool in ["touch", "get-env", "other"] {
        let Ruling { action, ground, .. } = policy.verdict("files", tool, READS);
        assert_eq!((action, ground), (Deny, Ground::Switch));
    }
}

#[test]
fn the_narrower_rule_holds_and_otherwise_the_stricter_in_any_order() {
    let mut policy = policy(&[
        ("prod", "*", Deny, None),
        ("prod", "status", Allow, None),
        ("*", "read_*", Allow, None),
        ("*", "*key", Ask, None),
    ]);
    for _ in 0..policy.rules.len() {
        policy.rules.rotate_left(1);
        for (server, tool, action) in [
            ("prod", "status", Allow),
            ("prod", "read_file", Deny),
            ("test", "read_file", Allow),
            ("test", "read_key", Ask),
        ] {
            assert_eq!(policy.verdict(server, tool, READS).action, action, "{server} {tool}");
        }
    }
}

#[test]
fn only_a_star_is_special_and_a_pattern_covers_the_whole_name() {
    for (pattern, name, fits) in [
        ("read", "read_and_delete", false),
        ("read", "Read", false),
        ("re.d", "read", false),
        ("read", "*", false),
        ("read*", "read", true),
        ("a*a", "a", false),
        ("a?", "ab", false),
        (r"a\*", r"a\b", true),
        ("a*b*c", "a-c-b-c", true),
        ("a*b*c", "ac", false),
        ("*é**ü*", "xéüy", true),
        ("*", "", true),
    ] {
        assert_eq!(
            policy(&[("*", pattern, Allow, None)]).verdict("s", name, SILENT).action == Allow,
            fits,
            "{pattern}"
        );
    }
}

#[test]
fn another_spelling_of_a_name_that_is_held_back_does_not_slip_through_a_wide_rule() {
    let policy = policy(&[("crm", "*", Allow, None), ("crm", "wipe", Deny, None), ("*", "crm/*", Ask, None)]);
    for (name, hints, action) in [
        ("WIPE", None, Ask),
        ("wipe ", None, Ask),
        ("CRM/purge", None, Ask),
        ("other", None, Allow),
        // The server lists it, so it is a tool of its own.
        ("Wipe", SILENT, Allow),
    ] {
        assert_eq!(policy.verdict("crm", name, hints).action, action, "{name}");
    }
}

#[test]
fn a_rule_that_fits_nothing_seen_is_flagged_with_its_near_miss() {
    let server = |name: &str, tools: &[&str]| SeenServer {
        name: name.into(),
        tools: tools.iter().map(|&name| SeenTool { name: name.into(), read_only: None }).collect(),
    };
    let seen = [server("crm", &["wipe", "delete_contact"]), server("mail", &["send"]), server("new", &[])];
    let warning = |server, tool| policy(&[(server, tool, Deny, None)]).rules[0].warning(&seen);
    for (server, tool) in [("crm", "wipe"), ("*", "send"), ("c*", "delete_*"), ("new", "*"), ("*", "*")] {
        assert_eq!(warning(server, tool), None, "{server} {tool}");
    }
    for (server, tool, missing, meant) in [
        ("CRM", "wipe", r#"a server "CRM""#, Some("crm")),
        ("crm", "wpie", r#"a tool "wpie" on "crm""#, Some("wipe")),
        ("*", "Delete_*", r#"a tool "Delete_*""#, Some("delete_contact")),
        ("crm", "delete-contacts", r#"a tool "delete-contacts" on "crm""#, Some("delete_contact")),
        ("crm", "send", r#"a tool "send" on "crm""#, None),
        ("files", "*", r#"a server "files""#, None),
    ] {
        let hint = meant.map(|name| format!(r#" Did you mean "{name}"?"#)).unwrap_or_default();
        assert_eq!(
            warning(server, tool).unwrap(),
            format!("No gate has seen {missing}, so this rule fits nothing yet.{hint}")
        );
    }
}
