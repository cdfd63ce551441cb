//! Values that a stream has cut into pieces.

use serde_json::{Value, json};
use watchdesk_model::marked;

use crate::support::Vault;

const TEXT: &str = "Charge 4111 1111 1111 1111, mail Noor.Haddad@example.net, the password is hunter22x and so on";
const MASKED: &str = "Charge <card>, mail <email>, the password is <credential> and so on";

fn pieces(size: usize) -> impl Iterator<Item = String> {
    (0..TEXT.len()).step_by(size).map(move |at| TEXT[at..TEXT.len().min(at + size)].to_owned())
}

/// The pieces as one text again, with each mask once.
fn joined(items: &Value, text: impl Fn(&Value) -> String) -> String {
    let mut all: String = items.as_array().unwrap().iter().map(text).collect();
    for kind in ["<card>", "<email>", "<credential>"] {
        for twice in [format!("{kind}{kind}"), format!("{kind} {kind}")].iter().cycle().take(20) {
            all = all.replace(twice, kind);
        }
    }
    all
}

fn at(pointer: &str) -> impl Fn(&Value) -> String {
    move |item| item.pointer(pointer).unwrap().as_str().unwrap().to_owned()
}

#[test]
fn messages_cut_anywhere_are_read_as_one_text() {
    let vault = Vault::new();
    for size in 1..30 {
        let step = |(id, piece): (usize, String)| json!({"id": id.to_string(), "kind": "agent", "output": piece});
        let messages: Vec<_> = pieces(size).map(|piece| json!({"role": "assistant", "content": piece})).collect();
        let outcome =
            vault.mask(json!({"messages": messages, "steps": pieces(size).enumerate().map(step).collect::<Value>()}));
        let masked = outcome.kinds();
        assert_eq!(joined(&masked["steps"], at("/output")), MASKED, "{size}");
        assert_eq!(joined(&masked["messages"], at("/content")), MASKED, "{size}");
        let mut masks = outcome
            .execution
            .steps
            .iter()
            .flat_map(|step| marked::masks(step.output.as_ref().unwrap().as_str().unwrap()));
        assert_eq!(vault.open(&outcome, &masks.next().unwrap()), "4111 1111 1111 1111");
    }
}

#[test]
fn so_are_chunk_events_and_content_blocks() {
    let delta = |piece: String| json!({"choices": [{"delta": {"content": piece}}]});
    let list = |item: &dyn Fn(String) -> Value| pieces(7).map(item).collect::<Value>();
    let events = |attributes: &dyn Fn(String) -> Value| json!({"otel.events": list(&|piece| json!({"name": "chunk", "attributes": attributes(piece)}))});
    let masked = Vault::new().mask(json!({"steps": [
        {"id": "a", "kind": "model", "attributes": events(&|piece| json!({"gen_ai.completion.chunk": piece}))},
        {"id": "b", "kind": "model", "attributes": events(&|piece| json!({"body": delta(piece).to_string()}))},
        {"id": "c", "kind": "model", "output": list(&delta), "input": [{"content": list(&|text| json!({"text": text}))}]},
    ]})).kinds();
    let in_json =
        |event: &Value| at("/choices/0/delta/content")(&serde_json::from_str(&at("/attributes/body")(event)).unwrap());
    let steps = &masked["steps"];
    assert_eq!(joined(&steps[0]["attributes"]["otel.events"], at("/attributes/gen_ai.completion.chunk")), MASKED);
    assert_eq!(joined(&steps[1]["attributes"]["otel.events"], in_json), MASKED);
    assert_eq!(joined(&steps[2]["output"], at("/choices/0/delta/content")), MASKED);
    assert_eq!(joined(&steps[2]["input"][0]["content"], at("/text")), MASKED);
}

fn said(status: &str, pieces: &[&str]) -> Vec<String> {
    let steps: Value = pieces
        .iter()
        .enumerate()
        .map(|(id, piece)| json!({"id": id.to_string(), "kind": "agent", "output": piece}))
        .collect();
    let masked = Vault::new().mask(json!({"status": status, "steps": steps})).kinds();
    masked["steps"].as_array().unwrap().iter().map(at("/output")).collect()
}

#[test]
fn pieces_may_lack_their_spaces_or_their_end() {
    assert_eq!(said("completed", &["Use 4111 1111", "1111 1111"]), ["Use <card>", "<card>"]);
    let words: Vec<_> = "Dear Ingrid Quarnstrom, it goes to 221 Baker Street, thanks".split(' ').collect();
    let masked = "Dear <person> <person>, it goes to <address> <address> <address>, thanks";
    assert_eq!(said("completed", &words).join(" "), masked);
    assert_eq!(said("running", &["Use 4111 11", "11 11"]), ["Use <value>", "<value>"]);
}

#[test]
fn messages_and_lists_that_are_no_stream_stay_as_they_are() {
    assert_eq!(said("completed", &["Mailed ann@example.com", "Done."]), ["Mailed <email>", "Done."]);
    assert_eq!(said("completed", &["ann@example.com", "bo@example.org"]), ["<email>", "<email>"]);
    assert_eq!(
        said("running", &["Reading order 1042", "step 2", "Packing"]),
        ["Reading order 1042", "step 2", "Packing"]
    );
    assert_eq!(said("failed", &["No slot on 2026-03-10"]), ["No slot on 2026-03-10"]);
    let orders = json!(["4111", "1111", "1111", "1111"]);
    assert_eq!(Vault::new().mask(json!({"output": orders})).kinds()["output"], orders);
}
