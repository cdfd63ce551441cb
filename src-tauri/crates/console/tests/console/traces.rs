use serde_json::json;
use watchdesk_console::view::{Folding, JsonNode, JsonValue, TraceSearch, TraceTarget};
use watchdesk_model::{Treatment, Visibility};

use crate::support::Desk;

fn find(target: TraceTarget, from: Option<&str>, folding: &Folding) -> TraceSearch {
    TraceSearch { target, from: from.map(str::to_owned), backwards: false, folding: folding.clone() }
}

#[test]
fn one_call_finds_the_failed_leaf_of_a_large_folded_trace() {
    let desk = Desk::new();
    let mut steps = vec![json!({"id": "root", "status": "failed"})];
    for child in 0..200 {
        steps.push(json!({"id": format!("c{child}"), "parent_id": "root"}));
        steps.extend((0..250).map(|leaf| json!({"id": format!("c{child}.{leaf}"), "parent_id": format!("c{child}")})));
    }
    steps[50_200] = json!({"id": "last", "parent_id": "c199", "status": "failed", "error": "Out of stock"});
    desk.push(json!({"id": "run", "status": "failed", "steps": steps}));
    let id = desk.browse.resolve("run").unwrap();

    let open = desk.browse.trace_rows(&id, &Folding::default(), 0, 40).unwrap();
    assert_eq!((open.total, open.rows.len(), open.rows[0].descendants), (50_201, 40, 50_200));
    assert_eq!((open.rows[0].failed_inside, open.rows[1].failed_inside), (true, false));
    let folded = Folding { folded: true, ..Folding::default() };
    assert_eq!(desk.browse.trace_rows(&id, &folded, 0, 40).unwrap().total, 1);

    let hit = desk.browse.trace_find(&id, find(TraceTarget::Error, None, &folded)).unwrap().unwrap();
    assert_eq!((hit.step_id.as_str(), hit.row, hit.hits), ("last", 450, 1));
    assert_eq!(desk.browse.trace_rows(&id, &hit.folding, hit.row, 1).unwrap().rows[0].id, "last");
    let view = desk.browse.execution(&id).unwrap();
    assert_eq!((view.error.as_deref(), view.failed_step.unwrap().id.as_str()), (Some("Out of stock"), "last"));
}

#[test]
fn search_inside_a_trace_covers_names_and_payloads_and_wraps_around() {
    let desk = Desk::with_sample();
    desk.indexer.catch_up_index().unwrap();
    let id = desk.browse.resolve("run-5512").unwrap();
    let next = |text: &str, from| {
        let search = find(TraceTarget::Text { text: text.to_owned() }, from, &Folding::default());
        desk.browse.trace_find(&id, search).unwrap().map(|hit| (hit.step_id, hit.ordinal, hit.hits))
    };
    assert_eq!(next("verif", Some("s4")), Some(("s10".to_owned(), 2, 2)));
    assert_eq!(next("verif", Some("s10")), Some(("s4".to_owned(), 1, 2)));
    assert_eq!(next("then confirm", None), Some(("s5".to_owned(), 1, 1)));
    assert_eq!(next("okafor", None), None);
}

fn badges(node: &JsonNode, path: &str) -> Vec<(String, Treatment, bool)> {
    let path = node.key.as_ref().map_or(String::new(), |key| format!("{path}/{key}"));
    let own = node.treatment.map(|treatment| (path.clone(), treatment, node.value == JsonValue::Absent));
    let items = if let JsonValue::Object { items, .. } = &node.value { &items[..] } else { &[] };
    own.into_iter().chain(items.iter().flat_map(|item| badges(item, &path))).collect()
}

#[test]
fn the_sample_has_badges_at_annotated_paths_only() {
    let desk = Desk::with_sample();
    let view = desk.browse.execution(&desk.browse.resolve("run-5512").unwrap()).unwrap();
    assert_eq!(
        badges(&view.input.unwrap().tree, ""),
        [
            ("/customer".to_owned(), Treatment::Pseudonymized, false),
            ("/customer/iban".to_owned(), Treatment::Raw, false),
            ("/card".to_owned(), Treatment::Forbidden, false),
            ("/date_of_birth".to_owned(), Treatment::Forbidden, true),
        ]
    );
    assert_eq!(view.annotations.iter().map(|row| row.recorded).collect::<Vec<_>>(), [true, true, true, false]);
    assert_eq!((view.summary.visibility, view.treatments.forbidden), (Some(Visibility::Mixed), 2));
    assert_eq!((view.tools[0].required, view.tools[0].calls, view.error), (true, 1, None));
    let child = desk.browse.step(&view.summary.id, "s7").unwrap().child.unwrap();
    assert_eq!(child.id, desk.browse.resolve("run-5513").ok());
    assert_eq!(desk.browse.execution(&desk.browse.resolve("run-5520").unwrap()).unwrap().parent.unwrap().id, None);
}
