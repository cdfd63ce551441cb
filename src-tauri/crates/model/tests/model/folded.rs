use serde_json::Value;
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::{Step, folded, weight};

fn texts(step: &mut Step) -> Vec<(String, Role, String)> {
    let mut all = Vec::new();
    step.visit(&mut |path: &[String], role: Role, text: &mut String| {
        all.push((path.join("/"), role, text.clone()));
        *text = text.replace("old", "\"new\"");
    });
    all
}

#[test]
fn a_fold_is_light_and_is_walked_and_written_as_its_json_is() {
    let wide: String = (0..4000).map(|n| format!("\"old {n}\" : [ ],\n")).collect();
    let nested = "[[[[[[[[[[1.0]]]]]]]]]], ".repeat(2700);
    let json = format!(r#" {{"usage": {{"n": 1}}, "list": [{nested} {{{wide} "s": "a\\\" ]old"}}, "old"] }} "#);
    let [mut light, mut plain] = [folded::parse(&json), serde_json::from_str(&json)]
        .map(|output| Step { output: Some(output.unwrap()), ..Step::default() });
    let output = light.output.as_ref().unwrap();
    assert!(weight::of_value(output) < 2 * json.len() && output["usage"]["n"] == 1);

    assert!(texts(&mut light) == texts(&mut plain));
    let written = serde_json::to_string(&light).unwrap();
    assert!(written == serde_json::to_string(&plain).unwrap());
    let read: Step = serde_json::from_str(&written).unwrap();
    assert!(weight::of_step(&read) < 2 * json.len() && serde_json::to_string(&read).unwrap() == written);
}

#[test]
fn heavy_json_is_checked_to_its_end() {
    let with = |last: &str| folded::parse(&format!("[{}{last}]", "[[[[[0]]]]],".repeat(5400)));
    assert!(with("0").as_ref().is_ok_and(Value::is_string));
    for last in ["", "tru", r#""\ud800""#, &("[".repeat(128) + &"]".repeat(128))] {
        assert!(with(last).is_err(), "{last}");
    }
}
