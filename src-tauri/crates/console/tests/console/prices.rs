use serde_json::{Value, json};
use watchdesk_console::{config_from_toml, config_to_toml};
use watchdesk_model::Role;

use crate::overview::overview;
use crate::people::assert_refused;
use crate::support::{Desk, utc};

const TABLE: &str = r#"
[[prices]]
model = "atlas-*"
input = 2
output = 10

[[prices]]
model = "ATLAS-mini"
input = 1
output = 4
cached = 0.1
"#;

fn run(id: &str, models: &[&str]) -> Value {
    let call = |model| {
        json!({"id": model, "kind": "model", "status": "completed", "model": model,
        "input_tokens": 1_000_000, "cached_tokens": 500_000, "output_tokens": 100_000})
    };
    json!({"id": id, "status": "completed", "steps": models.iter().map(call).collect::<Vec<_>>()})
}

fn cost(desk: &Desk, id: &str) -> (Value, Value) {
    let shown = desk.show(id);
    (shown["cost"].clone(), shown["cost_estimated"].clone())
}

#[test]
fn the_table_prices_stored_and_later_runs_but_never_overrules_a_source() {
    let desk = Desk::new();
    let mut billed = run("billed", &["atlas-large"]);
    billed["cost"] = json!(7.5);
    desk.push(json!([billed, run("both", &["atlas-large", "atlas-mini"]), run("partly", &["atlas-large", "other"])]));
    assert_eq!(cost(&desk, "both"), (Value::Null, json!(false)));

    desk.configure(&utc(), TABLE).unwrap();
    desk.push(run("later", &["atlas-mini"]));
    assert_eq!(cost(&desk, "billed"), (json!(7.5), json!(false)));
    assert_eq!(cost(&desk, "both"), (json!(3.95), json!(true)));
    assert_eq!(cost(&desk, "later"), (json!(0.95), json!(true)));
    assert_eq!(cost(&desk, "partly"), (Value::Null, json!(false)));
    assert_eq!(desk.found("cost:<4"), ["both", "later"]);
    let by_model: Vec<_> = overview(&desk, "").models.iter().map(|model| model.totals.cost).collect();
    assert_eq!(by_model, [Some(10.5), Some(1.9), None]);
    // An import elsewhere would take an estimate for the source's word.
    assert_eq!(desk.exports.rendered(&desk.browse.resolve("later").unwrap()).unwrap().execution.cost, None);

    desk.configure(&utc(), "").unwrap();
    assert_eq!(desk.found("cost:>=0"), ["billed"]);
}

#[test]
fn a_bad_table_is_refused_by_its_place_and_a_change_needs_an_admin() {
    let (desk, ada) = Desk::with_admin();
    for (model, input, fault) in [
        ("", "1", "names no model"),
        ("a*b", "1", "only at the end"),
        ("atlas-Mini", "1", "already"),
        ("x", "-1", "from 0"),
        ("x", "nan", "from 0"),
    ] {
        let table = format!("{TABLE}\n[[prices]]\nmodel = {model:?}\ninput = {input}\noutput = 1");
        let error = desk.configure(&ada, &table).unwrap_err().to_string();
        assert!(error.starts_with("price 3: ") && error.contains(fault), "{error}");
    }
    assert_refused(desk.configure(&desk.hire(&ada, "otto", Role::Operator), TABLE), "admin");
    let added_by_hand = config_to_toml(&desk.settings.config().unwrap()).unwrap() + TABLE;
    desk.configure(&ada, &added_by_hand).unwrap();
    assert_eq!(desk.log().pop().unwrap().detail.unwrap(), "price table changed");
    let config = desk.settings.config().unwrap();
    assert_eq!((config.prices.len(), config_from_toml(&config_to_toml(&config).unwrap()).unwrap()), (2, config));
}
