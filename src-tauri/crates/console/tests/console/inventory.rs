//! The inventory, dry runs, and rules that name one text.

use serde_json::{Value, json};
use watchdesk_console::view::{ClearReason, Coverage, DryRun, FieldUse, InventoryView, MaskCount};
use watchdesk_console::{Result, Scan, config_from_toml, config_to_toml};

use crate::leaks::configure;
use crate::support::{Desk, span, utc};

const MAIL: &str = "ines.varga@example.com";

fn inventory(desk: &Desk) -> InventoryView {
    desk.inventory.take(&utc(), &Scan::of("", None)).unwrap()
}

fn rows(desk: &Desk, kind: &str) -> Vec<FieldUse> {
    inventory(desk).agents.into_iter().flat_map(|agent| agent.fields).filter(|row| row.kind == kind).collect()
}

fn fields(desk: &Desk, kind: &str) -> Vec<String> {
    let mut all: Vec<_> = rows(desk, kind).into_iter().map(|row| row.field).collect();
    all.sort();
    all
}

fn dry_run(desk: &Desk, toml: &str) -> Result<DryRun> {
    desk.inventory.dry_run(&utc(), config_from_toml(toml).unwrap(), &Scan::of("", None))
}

fn mask_stored(desk: &Desk) -> u64 {
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap().executions
}

fn counts(all: &[MaskCount]) -> Vec<(&str, u64, u64)> {
    all.iter().map(|one| (one.name.as_str(), one.values, one.runs)).collect()
}

fn push(desk: &Desk, id: &str, input: Value) {
    desk.push(json!({"id": id, "agent": "Desk", "status": "completed", "input": input}));
}

#[test]
fn it_says_where_each_kind_stands_and_which_provider_was_sent_it() {
    let desk = Desk::new();
    for (id, provider, prompt) in [("a", "openai", MAIL), ("b", "openai", MAIL), ("c", "mistral", "EMAIL_1")] {
        let found = json!({"orders": [{"card": "4111 1111 1111 1111"}, {"card": "5555 5555 5555 4444"}]});
        let steps = json!([
            {"kind": "tool", "name": "orders", "output": found.to_string()},
            {"kind": "model", "provider": provider, "input": [{"content": format!("Write to {prompt}")}]},
        ]);
        desk.push(json!({"id": id, "agent": "Desk", "status": "completed", "input": {"to": MAIL}, "steps": steps}));
    }
    let brief = |row: FieldUse| {
        let FieldUse { tool, field, handling, .. } = row;
        json!([tool, field, handling.runs, handling.masked, handling.in_clear, handling.providers])
    };
    let of = |kind| rows(&desk, kind).into_iter().map(brief).collect::<Value>();
    let openai = json!([{"provider": "openai", "runs": 2}]);
    assert_eq!(of("email"), json!([[null, "/input/to", 3, 3, 0, openai], [null, "/input/*/content", 2, 2, 0, openai]]));
    assert_eq!(of("card"), json!([["orders", "/output/orders/*/card", 3, 6, 0, []]]));
    assert_eq!(fields(&desk, "text"), ["/input/*/content"]);
    let agent = inventory(&desk).agents.remove(0);
    let mail = &agent.kinds.iter().find(|one| one.kind == "email").unwrap().handling;
    assert_eq!((agent.runs, mail.runs, mail.masked, mail.providers[0].runs), (3, 3, 5, 2));
}

#[test]
fn a_traces_input_counts_once() {
    let desk = Desk::new();
    desk.push_spans("s", &[span(1, None, json!({"input.value": format!("Write to {MAIL}")}))]);
    assert_eq!(fields(&desk, "email"), ["/input"]);
}

#[test]
fn it_says_why_a_known_value_is_in_clear() {
    let desk = Desk::new();
    let settings = format!("[masking]\ndisabled_detectors = ['card']\nallow = ['{MAIL}']\n");
    configure(&desk, &settings);
    push(&desk, "a", json!({"to": MAIL, "text": "Paid with 4111 1111 1111 1111", "locker": "harbour-lamp"}));
    configure(&desk, &(settings + "[[masking.rules]]\nkey = 'locker'\nname = 'locker'"));
    for (kind, reason) in
        [("email", ClearReason::Allowed), ("card", ClearReason::DetectorOff), ("locker", ClearReason::StoredEarlier)]
    {
        let handling = rows(&desk, kind).remove(0).handling;
        assert_eq!((handling.masked, handling.in_clear, handling.reasons), (0, 1, vec![reason]), "{kind}");
    }
}

#[test]
fn no_value_is_shown_for_being_a_key_or_a_name() {
    let desk = Desk::new();
    configure(&desk, "[masking]\ndisabled_detectors = ['email']");
    let input = json!({
        "seen": {MAIL: "x", "Quenby Xantho": "x", "Xantho": "x", "cust_8812": "x", "ケンビー": "x", "Xantho_email": "x"},
        "users": {"qxantho": "x"},
        "rows": {"qxantho": {"tier": "x"}, "ivarga": {"tier": "x"}},
        "kept": {"FirstLine": "x", "Order date": "x", "line2": "x", "straße_alt": "x"},
    });
    desk.push(json!({"id": "a", "agent": MAIL, "status": "completed", "input": input}));
    let shown = serde_json::to_string(&inventory(&desk)).unwrap().to_lowercase();
    for value in ["varga", "example.com", "xantho", "8812", "ケンビー"] {
        assert!(!shown.contains(value), "{value} in {shown}");
    }
    for field in ["/seen/*", "/users/*", "/rows/*/tier", "/firstline", "/order date", "/line2", "/straße_alt"] {
        assert!(shown.contains(field), "{field} not in {shown}");
    }
}

#[test]
fn it_says_how_many_runs_it_read_and_can_be_cancelled() {
    let desk = Desk::new();
    ["a", "b", "c"].into_iter().for_each(|id| push(&desk, id, json!(id)));
    let coverage = |query, limit| desk.inventory.take(&utc(), &Scan::of(query, limit)).unwrap().coverage;
    assert_eq!(coverage("", Some(2)), Coverage { read: 2, matching: 3, damaged: 0 });
    assert_eq!(coverage("", Some(5)), Coverage { read: 3, matching: 3, damaged: 0 });
    assert_eq!(coverage("status:failed", None), Coverage::default());
    let by = utc();
    let scan = Scan { query: "", limit: None, progress: &|_| by.cancel.cancel() };
    assert!(desk.inventory.take(&by, &scan).is_err());
}

#[test]
fn a_dry_run_counts_what_applying_then_masks_and_changes_nothing() {
    let desk = Desk::new();
    push(&desk, "a", json!({"locker": "harbour-lamp", "note": "Open harbour-lamp for ZX-1234", "to": MAIL}));
    push(&desk, "b", json!({"note": "ZX-9876", "json": json!({"shelf": "quiet-otter"}).to_string()}));
    push(&desk, "c", json!({"note": "nothing"}));
    let rules = "[[masking.rules]]\npattern = 'ZX-\\d+'\n[[masking.rules]]\npath = '/input/json/shelf'\n\
                 [[masking.rules]]\nkey = 'absent'\n[[masking.visibility]]\nkey = 'locker'\ntreatment = 'forbidden'";
    let version = |sql: &rusqlite::Connection| sql.query_row("PRAGMA data_version", [], |row| row.get::<_, i64>(0));
    let sql = desk.sql();
    let before = version(&sql).unwrap();
    let found = dry_run(&desk, rules).unwrap();
    assert_eq!(version(&sql).unwrap(), before);
    let by_rule = [
        ("rule 1: pattern ZX-\\d+", 2, 2),
        ("rule 2: path /input/json/shelf", 1, 1),
        ("rule 3: key absent", 0, 0),
        ("visibility rule 1: key locker", 2, 1),
    ];
    assert_eq!(counts(&found.by_rule), by_rule);
    assert_eq!(counts(&found.by_field), [("/input/note", 3, 2), ("/input/json/shelf", 1, 1), ("/input/locker", 1, 1)]);
    assert_eq!((found.values, found.by_run.len(), found.coverage.read), (5, 2, 3));

    configure(&desk, rules);
    assert_eq!(mask_stored(&desk), 2);
    assert_eq!(dry_run(&desk, rules).unwrap().values, 0);
}

#[test]
fn a_rule_for_one_text_masks_it_and_keeps_only_its_fingerprint() {
    let desk = Desk::new();
    push(&desk, "stored", json!({"note": "It is in the quiet otter locker."}));
    let rule = "[[masking.rules]]\nvalue = 'quiet otter'";
    assert_eq!(counts(&dry_run(&desk, rule).unwrap().by_rule), [("rule 1: one value", 1, 1)]);
    configure(&desk, rule);
    assert_eq!(mask_stored(&desk), 1);
    let saved = config_to_toml(&desk.settings.config().unwrap()).unwrap();
    configure(&desk, &saved);
    push(&desk, "new", json!({"json": json!({"note": "See:\nquiet otter"}).to_string()}));
    assert!(!saved.contains("otter") && !desk.holds("otter"));
    assert_eq!(desk.found("has:protected"), ["new", "stored"]);
    assert_eq!(dry_run(&desk, &saved).unwrap().values, 0);

    configure(&desk, "");
    let guess = dry_run(&desk, &saved).unwrap_err().to_string();
    assert!(guess.contains("can be tried only once it is saved"), "{guess}");
}

#[test]
fn neither_a_trial_nor_a_dry_run_confirms_a_guess_at_a_rules_text() {
    let desk = Desk::new();
    let rule = |text: &str| format!("[[masking.rules]]\nvalue = '{text}'");
    let guesses = "noisy otter, quiet otter";
    let tried = |masking| desk.settings.try_rules(masking, guesses, None).unwrap();
    assert!(!tried(config_from_toml(&rule("quiet otter")).unwrap().masking).contains("quiet"));
    configure(&desk, &rule("quiet otter"));
    assert_eq!(tried(desk.settings.config().unwrap().masking), guesses);
    assert_eq!(dry_run(&desk, &rule("quiet otter")).unwrap(), dry_run(&desk, &rule("noisy otter")).unwrap());
}
