use serde_json::{Value, json};
use watchdesk_console::{Console, config_from_toml, config_to_toml};
use watchdesk_model::Role;

use crate::overview::groups;
use crate::people::assert_refused;
use crate::support::{Desk, options, utc};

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
    assert_eq!(
        (cost(&desk, "partly"), &desk.show("partly")["cost_partial"]),
        ((json!(3.0), json!(true)), &json!(true))
    );
    assert_eq!(desk.found("cost:<4"), ["both", "later", "partly"]);
    let by_model: Vec<_> = groups(&desk, "model").iter().map(|model| model.totals.cost).collect();
    assert_eq!(by_model, [Some(13.5), Some(1.9), None]);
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

fn newer_table(date: &str) -> String {
    let model = json!({"names": ["gpt-4o"], "rates": [{"input": 1, "output": 0}]});
    json!({"source": "a newer one", "date": date, "models": [model]}).to_string()
}

#[test]
fn a_well_known_model_is_priced_at_once_and_a_newer_table_prices_it_anew() {
    let (desk, ada) = Desk::with_admin();
    desk.push(run("r", &["openai/gpt-4o-2024-08-06"]));
    assert_eq!(cost(&desk, "r"), (json!(2.875), json!(true)));
    let step = desk.browse.step(&desk.browse.resolve("r").unwrap(), "openai/gpt-4o-2024-08-06").unwrap();
    assert_eq!((step.cost, step.cost_estimated), (Some(2.875), true));

    let newer = newer_table("2999-01-01");
    assert_refused(desk.settings.set_price_table(&desk.hire(&ada, "otto", Role::Operator), Some(&newer)), "admin");
    let error = desk.settings.set_price_table(&ada, Some(&newer_table("2020-01-01"))).unwrap_err().to_string();
    assert!(error.contains("older than the shipped"), "{error}");
    desk.settings.set_price_table(&ada, Some(&newer)).unwrap();
    assert_eq!(desk.log().pop().unwrap().detail.unwrap(), "price table: a newer one of 2999-01-01");
    assert_eq!((cost(&desk, "r").0, desk.settings.price_table().unwrap().shipped), (json!(1.0), false));

    desk.configure(&ada, "[[prices]]\nmodel = 'gpt-4o'\ninput = 4\noutput = 0\ncache_write = 5").unwrap();
    assert_eq!(cost(&desk, "r").0, json!(4.0));
    desk.configure(&ada, "").unwrap();
    assert!(desk.settings.set_price_table(&ada, None).unwrap().shipped);
    assert_eq!(cost(&desk, "r").0, json!(2.875));
}

#[test]
fn a_release_with_another_table_prices_stored_runs_anew() {
    let desk = Desk::new();
    desk.push(run("r", &["gpt-4o"]));
    let earlier = "UPDATE executions SET cost = NULL, cost_estimated = 0;
                   UPDATE meta SET value = '\"an earlier one\"' WHERE key = 'shipped_prices'";
    desk.sql().execute_batch(earlier).unwrap();
    assert_eq!(cost(&desk, "r").0, Value::Null);
    let Desk { console, dir } = desk;
    drop(console);
    let desk = Desk { console: Console::open(options(dir.path())).unwrap(), dir };
    assert_eq!(cost(&desk, "r"), (json!(2.875), json!(true)));
}
