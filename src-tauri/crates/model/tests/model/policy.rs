use watchdesk_model::Risk::{self, High, Low, Medium};
use watchdesk_model::policy::GateAction::{self, Allow, Ask, Deny};
use watchdesk_model::policy::{GatePolicy, GateRule, Ground, Ruling, ToolHints};

const READS: ToolHints = ToolHints { read_only: Some(true), destructive: None };
const SILENT: ToolHints = ToolHints { read_only: None, destructive: None };

fn policy(rules: &[(&str, &str, GateAction, Option<Risk>)]) -> GatePolicy {
    let rules = rules.iter().map(|&(server, tool, action, risk)| GateRule {
        server: server.into(),
        tool: tool.into(),
        action,
        risk,
    });
    GatePolicy { deny_all: None, rules: rules.collect() }
}

#[test]
fn without_rules_only_read_only_tools_pass() {
    for (read_only, destructive, action, risk) in [
        (Some(true), None, Allow, Low),
        (Some(true), Some(true), Allow, Low),
        (Some(false), Some(false), Ask, Medium),
        (None, Some(false), Ask, Medium),
        (Some(false), None, Ask, High),
        (None, None, Ask, High),
    ] {
        let ruling = policy(&[]).verdict("files", "any", ToolHints { read_only, destructive });
        assert_eq!(ruling, Ruling { action, risk, ground: Ground::Hints });
    }
}

#[test]
fn a_rule_beats_the_hints_and_the_switch_beats_the_rule() {
    let mut policy = policy(&[("files", "get-env", Ask, Some(High)), ("files", "touch", Allow, None)]);
    assert_eq!(policy.verdict("files", "get-env", READS), Ruling { action: Ask, risk: High, ground: Ground::Rule });
    assert_eq!(policy.verdict("files", "touch", SILENT), Ruling { action: Allow, risk: High, ground: Ground::Rule });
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
