use serde_json::{Value, json};
use watchdesk_console::{config_from_toml, config_to_toml};
use watchdesk_model::{Role, marked};

use crate::people::{EMAIL, assert_refused, failure, run};
use crate::support::{Desk, TRACE, span, utc};

const RULES: &str = r#"
[[masking.rules]]
key = "project_label"
[[masking.rules]]
path = "/input/patients/*/diagnosis"
class = "secret"
[[masking.rules]]
name = "Staff number"
pattern = 'EMP-(\d{6})'
"#;
const TEXTS: [&str; 3] = ["Zorblatt", "quixotitis", "447190"];

fn case(id: &str) -> Value {
    json!({
        "id": id, "status": "completed", "subject": "Visit of Zorblatt", "started_at": "2026-03-10T09:00:00Z",
        "input": {"ProjectLabel": "Zorblatt", "patients": [{"diagnosis": "quixotitis", "ward": "north"}], "to": EMAIL},
        "steps": [{"id": "s", "kind": "tool", "name": "lookup", "output": "EMP-447190 treats quixotitis"}],
    })
}

fn masked_places(desk: &Desk, id: &str) -> Vec<String> {
    let describe = |place: &Value| ["path", "class", "kind"].map(|field| place[field].as_str().unwrap()).join(" ");
    let mut places: Vec<_> = desk.show(id)["protected"].as_array().into_iter().flatten().map(describe).collect();
    places.sort();
    places
}

#[test]
fn rules_mask_by_key_path_and_pattern_with_their_copies() {
    let desk = Desk::new();
    desk.configure(&utc(), RULES).unwrap();
    desk.push(case("new"));
    assert_eq!(
        masked_places(&desk, "new"),
        [
            "/input/ProjectLabel sensitive value",
            "/input/patients/0/diagnosis secret value",
            "/input/to sensitive email",
            "/output secret value",
            "/output sensitive staff_number",
            "/subject sensitive value",
        ]
    );
    assert!(!TEXTS.iter().any(|text| desk.holds(text)));
    assert_eq!(desk.found("north"), ["new"]);
}

#[test]
fn a_rule_for_one_source_spares_the_others() {
    let desk = Desk::new();
    desk.configure(&utc(), "masking.rules = [{key = 'badge', source = 'HR'}]").unwrap();
    for source in ["hr", "shop"] {
        desk.push(json!({"id": source, "source": source, "status": "completed", "input": {"badge": source.repeat(4)}}));
    }
    desk.push_spans("hr", &[span(1, None, json!({"badge": "first-badge"}))]);
    desk.push_spans("mailer", &[span(2, Some(1), json!({"badge": "second-badge"}))]);

    assert!(!desk.holds("hrhrhrhr") && !desk.holds("first-badge") && !desk.holds("second-badge"));
    assert_eq!(desk.found("shopshopshopshop"), ["shop"]);
}

#[test]
fn loosened_rules_hold_for_new_data_only_and_never_against_the_source() {
    let (desk, ada) = Desk::with_admin();
    let loosened = format!("[masking]\nallow = ['{EMAIL}']\ndisabled_detectors = ['phone']");
    desk.configure(&ada, &loosened).unwrap();
    desk.maintenance.mask_stored(&ada, |_| {}).unwrap();
    assert!(!desk.holds(EMAIL), "neither the allow-list nor the earlier execution holds it");

    let input = json!({"a": EMAIL.to_uppercase(), "b": "b@example.com", "c": "+41 44 555 01 23"});
    desk.push(run("new", input));
    let mut classified = run("classified", json!({"a": EMAIL}));
    classified["classifications"] = json!([{"path": "/input/a", "class": "sensitive"}]);
    desk.push(classified);

    assert_eq!(masked_places(&desk, "new"), ["/input/b sensitive email"]);
    assert_eq!(masked_places(&desk, "classified"), ["/input/a sensitive email"]);
    assert_eq!(desk.log()[1].detail.as_deref(), Some("values allowed: 1; phone detector off"));
}

#[test]
fn changing_rules_needs_an_admin_once_there_is_one() {
    let (desk, ada) = Desk::with_admin();
    let ivy = desk.hire(&ada, "ivy", Role::Investigator);
    for who in [&utc(), &ivy] {
        assert_refused(desk.configure(who, RULES), "admin");
        assert_refused(desk.maintenance.mask_stored(who, |_| {}), "admin");
    }
    assert_eq!(desk.settings.config().unwrap().masking.rules, []);
    desk.configure(&ada, RULES).unwrap();
    assert_eq!(desk.audited_as("config_apply"), ["(not signed in) refused", "ivy refused", "ada ok"]);
}

#[test]
fn a_bad_setting_is_named_and_changes_nothing() {
    let desk = Desk::new();
    desk.configure(&utc(), RULES).unwrap();
    let before = desk.settings.config().unwrap();
    for (toml, cause) in [
        ("masking.rules = [{key = 'a'}, {pattern = '('}]", "rule 2: the pattern is not valid"),
        ("masking.rules = [{pattern = 'a*'}]", "matches empty text"),
        ("masking.rules = [{key = 'a', path = '/input'}]", "exactly one"),
        ("masking.rules = [{key = '*'}]", "a letter or a digit"),
        ("masking.rules = [{key = 'a', source = ''}]", "leave it out"),
        ("masking.rules = [{path = '/customer/name'}]", "starts with one of"),
        ("masking.rules = [{pattern = 'mira@example\\.com'}]", "stored in clear"),
        ("masking.disabled_detectors = ['mail']", "not one of"),
        ("masking.allow = ['fingerprint:12']", "32 hex digits"),
        ("\nmasking.allow = 'mira@example.com'", "line 2"),
        ("masking.rule = []", "unknown field"),
        ("accounts.lock_after_seconds = 0", "from 1 to"),
    ] {
        let message = failure(desk.configure(&utc(), toml));
        assert!(message.contains(cause) && !message.contains("mira"), "{toml}: {message}");
    }
    assert_eq!(desk.settings.config().unwrap(), before);
}

#[test]
fn shown_settings_can_be_extended_and_applied_again() {
    let desk = Desk::new();
    desk.configure(&utc(), &format!("masking.allow = ['{EMAIL}', '4111 1111 1111 1111']")).unwrap();
    desk.configure(&utc(), &(config_to_toml(&desk.settings.config().unwrap()).unwrap() + RULES)).unwrap();
    desk.configure(&utc(), &config_to_toml(&desk.settings.config().unwrap()).unwrap()).unwrap();
    let changes: Vec<_> = desk.log().into_iter().filter_map(|entry| entry.detail).collect();
    assert_eq!(changes, ["values allowed: 2", "rules added: 3", "no change"]);
}

#[test]
fn trying_rules_stores_nothing_and_gives_no_fingerprint() {
    let desk = Desk::new();
    let masking = config_from_toml(&format!("\u{FEFF}{RULES}")).unwrap().masking;
    let tried = desk.settings.try_rules(masking, &format!("project_label=Zorblatt EMP-447190 {EMAIL}"), None).unwrap();
    assert_eq!(marked::render(&tried), "project_label=[masked:value] EMP-[masked:staff_number] [masked:email]");
    assert!(!desk.holds("Zorblatt") && desk.log().is_empty());
}

#[test]
fn a_new_rule_clears_what_is_stored_and_changes_nothing_else() {
    let (desk, ada) = Desk::with_admin();
    (0..60).for_each(|n| desk.push(case(&format!("old{n}"))));
    let arguments = json!({"patients": [{"diagnosis": "quixotitis"}, {"diagnosis": 991_177}], "ward": "south"});
    desk.push(run("embedded", json!(arguments.to_string())));
    let attributes = json!({"input.value": arguments, "project.label": "Zorblatt"});
    desk.push_spans("clinic", &[span(1, None, attributes), span(2, Some(1), json!({"note": "for Zorblatt"}))]);
    assert_eq!(desk.found("Zorblatt").len(), 61);
    let (untouched, email) = (desk.show("r1"), desk.value_id("old0", "/input/to"));
    let outline =
        || desk.rows("").into_iter().map(|row| (row.id, row.source, row.status, row.first_seen_at, row.step_count));
    let before: Vec<_> = outline().collect();
    desk.configure(&ada, RULES).unwrap();
    assert!(desk.holds("Zorblatt"));

    let removal = desk.maintenance.mask_stored(&ada, |_| {}).unwrap();

    assert_eq!((removal.executions, removal.unfinished), (62, None));
    for text in TEXTS {
        assert!(!desk.holds(text) && desk.found(text).is_empty(), "{text}");
    }
    assert_eq!(desk.read(&ada, "old59", "/input/ProjectLabel").unwrap(), "Zorblatt");
    assert_eq!(desk.read(&ada, "old0", "/input/patients/0/diagnosis").unwrap(), "quixotitis");
    assert_eq!((desk.show("r1"), desk.value_id("old0", "/input/to")), (untouched, email));
    assert_eq!((outline().collect::<Vec<_>>(), desk.found("north").len()), (before, 60));
    desk.push(case("new"));
    assert_eq!(masked_places(&desk, "old0"), masked_places(&desk, "new"));

    let all = || ["old0", "new", "embedded", TRACE].map(|id| desk.show(id));
    let once = all();
    let again = desk.maintenance.mask_stored(&ada, |_| {}).unwrap();
    assert_eq!((all(), again.executions), (once, 0));
}

#[test]
fn a_key_rule_spares_a_schema_that_only_describes_the_field() {
    let desk = Desk::new();
    desk.configure(&utc(), RULES).unwrap();
    let schema = json!({"properties": {"project_label": {"type": "string", "title": "Customer"}}});
    desk.push(run("a", json!({"schema": schema, "properties": {"project_label": {"value": "Zorblatt"}}})));
    assert_eq!(desk.show("a")["input"]["schema"], schema);
    assert!(!desk.holds("Zorblatt"));
}
