//! The A2A mapping, on answers recorded from real agents.

use serde_json::{Value, json};
use watchdesk_model::request::{Ask, Verb};
use watchdesk_model::{Execution, Status};
use watchdesk_sources::Delivery;
use watchdesk_sources::a2a::wire::Task;
use watchdesk_sources::a2a::{Binding, delivery, fetched, interface, part};

fn recorded(name: &str) -> Value {
    let crate_dir = std::env::var("CARGO_MANIFEST_DIR").unwrap();
    let text = std::fs::read_to_string(format!("{crate_dir}/../../../tests/fixtures/a2a/{name}.json")).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn task(name: &str) -> Value {
    let result = &recorded(name)["result"];
    result.get("task").unwrap_or(result).clone()
}

fn typed(task: &Value) -> Task {
    serde_json::from_str(&task.to_string()).unwrap()
}

fn execution(task: &Value) -> Execution {
    fetched(&typed(task), Some("Order desk")).execution
}

fn asks(task: &Value) -> Vec<Ask> {
    fetched(&typed(task), None).asks.unwrap()
}

fn names(execution: &Execution) -> Vec<&str> {
    execution.steps.iter().map(|step| step.name.as_str()).collect()
}

fn chosen(card: &Value, address: &str) -> Result<(Binding, String), String> {
    let found = interface(&serde_json::from_value(card.clone()).unwrap(), &address.parse().unwrap());
    found.map(|found| (found.binding, found.url.path().to_owned())).map_err(|error| error.message)
}

#[test]
fn the_newest_generation_in_a_card_is_chosen() {
    let mut both = recorded("agent-card-bearer-and-0.3-compat");
    for (binding, path) in [(Binding::JsonRpc, "/rpc"), (Binding::HttpJson, "/rest"), (Binding::Legacy, "/rpc")] {
        assert_eq!(chosen(&both, "http://127.0.0.1:24197"), Ok((binding, path.into())));
        both["supportedInterfaces"].as_array_mut().unwrap().remove(0);
    }
    assert_eq!(chosen(&recorded("v03-agent-card"), "http://127.0.0.1:24198"), Ok((Binding::Legacy, "/".into())));
    for (binding, version) in [("GRPC", "1.0"), ("JSONRPC", "2.0"), ("HTTP+JSON", "0.3")] {
        let card =
            json!({"supportedInterfaces": [{"url": "/", "protocolBinding": binding, "protocolVersion": version}]});
        assert!(chosen(&card, "http://127.0.0.1:1").unwrap_err().contains("offers nothing"));
    }
}

#[test]
fn a_card_may_name_its_own_machine_in_any_way_but_no_other_server() {
    let at = |url: &str, address| chosen(&json!({"url": url}), address);
    for own in ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"] {
        for address in ["http://127.0.0.1:81", "http://localhost:81", "http://agent.example.test:81"] {
            assert_eq!(at(&format!("http://{own}:81/rpc"), address), Ok((Binding::Legacy, "/rpc".into())));
        }
    }
    for other in ["https://other.example.test", "http://agent.example.test", "https://agent.example.test:8443"] {
        let refusal = at(&format!("{other}/rpc?key=hidden"), "https://agent.example.test").unwrap_err();
        assert!(refusal.contains(&format!("If you trust {other}, enter it")) && !refusal.contains("hidden"));
    }
    assert!(chosen(&recorded("agent-card"), "http://127.0.0.1:81").unwrap_err().contains("http://127.0.0.1:24199"));
}

#[test]
fn history_and_artifacts_are_the_trace() {
    let done = execution(&task("get-task-completed"));
    assert_eq!(names(&done), ["Request", "Message", "Question", "Answer", "Message", "receipt", "Message"]);
    assert_eq!((done.status, done.agent.as_deref()), (Status::Completed, Some("Order desk")));
    assert_eq!(
        (done.subject.as_deref(), done.conclusion.as_deref()),
        (Some("ask please"), Some("Order 1042 handled."))
    );
    assert_eq!(done.output, Some(json!(["Order 1042 handled.", {"boxes": 3}])));
    assert_eq!((done.started_at, done.ended_at), (None, "2026-12-25T05:27:35.604199Z".parse().ok()));
    assert_eq!(watchdesk_model::messages::read(&done.messages.unwrap()).unwrap().len(), 6);
}

#[test]
fn every_state_has_a_status_and_an_unknown_one_is_kept() {
    let failed = execution(&task("send-failed"));
    assert_eq!((failed.status, failed.error.as_deref()), (Status::Failed, Some("Ledger 7 is locked.")));
    assert_eq!((execution(&task("cancel-parked")).status, asks(&task("cancel-parked"))), (Status::Cancelled, vec![]));
    for (state, status) in [
        ("TASK_STATE_SUBMITTED", Status::Queued),
        ("working", Status::Running),
        ("TASK_STATE_REJECTED", Status::Failed),
        ("dozing", Status::Unknown),
    ] {
        let bare = execution(&json!({"id": "t", "status": {"state": state}, "history": null}));
        assert_eq!(bare.status, status);
        assert!(state.to_lowercase().ends_with(&bare.source_status.unwrap()));
    }
}

#[test]
fn the_status_message_is_the_question_in_both_generations() {
    for name in ["send-input-required", "v03-send-input-required"] {
        let (task, [ask]) = (task(name), <[Ask; 1]>::try_from(asks(&task(name))).unwrap());
        assert_eq!(ask.key, task["status"]["message"]["messageId"]);
        assert_eq!(ask.message.as_deref(), Some("Which warehouse should ship order 1042?"));
        assert_eq!(
            (ask.verbs, ask.value, ask.expires_at, ask.asked_at.is_some()),
            (vec![Verb::Answer], None, None, true)
        );
        let last = execution(&task).steps.pop().unwrap();
        assert_eq!((last.name.as_str(), last.status), ("Question", Status::InteropPending));
    }
}

#[test]
fn a_question_reads_the_same_from_a_list_and_in_any_key_order() {
    let listed = &recorded("list-tasks-page")["result"]["tasks"][0];
    let mut got = task("send-input-required-data-part");
    got["status"]["timestamp"] = listed["status"]["timestamp"].clone();
    got["status"]["message"]["messageId"] = listed["status"]["message"]["messageId"].clone();
    let schema =
        json!({"required": ["boxes"], "properties": {"boxes": {"minimum": 1, "type": "integer"}}, "type": "object"});
    got["status"]["message"]["parts"][1]["data"]["schema"] = schema.clone();
    assert_eq!(serde_json::to_string(&asks(listed)).unwrap(), serde_json::to_string(&asks(&got)).unwrap());
    assert_eq!((&asks(listed)[0].schema, &asks(listed)[0].value), (&Some(schema), &None));
}

#[test]
fn data_and_files_beside_a_question_are_shown() {
    let mut task = task("send-input-required");
    task["status"]["message"]["parts"] =
        json!([{"data": {"amount": 2.5}}, {"url": "https://files.example.test/a.pdf", "filename": "", "text": ""}]);
    assert_eq!(asks(&task)[0].value, Some(json!([{"amount": 2.5}, {"url": "https://files.example.test/a.pdf"}])));
}

#[test]
fn a_sign_in_is_shown_and_takes_no_answer() {
    let task = task("send-auth-required");
    let ask = asks(&task).remove(0);
    assert!(ask.message.unwrap().starts_with("Sign in to the carrier") && ask.verbs.is_empty());
    assert!(ask.elsewhere.unwrap().contains("sign in somewhere else"));
    assert_eq!(execution(&task).waiting_on.unwrap()["kind"], "sign_in");
}

#[test]
fn langgraphs_question_is_found_in_its_artifact() {
    let ask = asks(&task("langgraph-server-input-required")).remove(0);
    assert_eq!(ask.key, "4b69a73d93b7009dc05a95849ab56bd9");
    assert_eq!(ask.value.unwrap()["action_requests"][0]["name"], "issue_refund");
    assert!(ask.elsewhere.unwrap().contains("LangGraph source"));
}

#[test]
fn without_a_status_message_the_last_word_is_the_question_until_a_caller_answers() {
    let mut task = task("send-input-required");
    task["status"]["message"].take();
    let ask = asks(&task).remove(0);
    assert_eq!((ask.is_answerable(), ask.message.as_deref()), (true, Some("Looking at order 1042.")));

    task["history"].as_array_mut().unwrap().push(json!({"messageId": "m", "role": "ROLE_USER"}));
    assert_eq!((asks(&task), execution(&task).status), (vec![], Status::Running));
}

#[test]
fn delivery_is_the_first_answer_after_the_question() {
    let done = typed(&task("duplicate-answer-consumed-by-next-question"));
    let (first, second) = ("bd198faf-c40a-4383-9357-03ab5adf791e", "335b0473-159c-4d08-b4ec-b5553fa0beb6");
    assert_eq!(delivery(&done, first, "m-2"), Delivery::Arrived);
    assert_eq!(delivery(&done, first, "mine"), Delivery::Overtaken);
    assert_eq!(delivery(&done, second, "mine"), Delivery::NotFound);
}

#[test]
fn text_is_a_text_part_and_json_a_data_part() {
    assert_eq!(part(&json!("42"), Binding::JsonRpc), Ok(json!({"text": "42"})));
    assert_eq!(part(&json!([1]), Binding::HttpJson), Ok(json!({"data": [1]})));
    assert_eq!(part(&json!({"a": 1}), Binding::Legacy), Ok(json!({"kind": "data", "data": {"a": 1}})));
    assert!(part(&json!([1]), Binding::Legacy).unwrap_err().contains("only as an object"));
}

#[test]
fn a_number_that_a_double_would_change_is_refused() {
    let fits = |number: &str| {
        part(&serde_json::from_str(&format!(r#"{{"a": [{number}]}}"#)).unwrap(), Binding::JsonRpc).is_ok()
    };
    for number in ["0", "-0.0", "3", "0.1", "19.990", "-1.5e-7", "1E3", "9007199254740992", "1e21"] {
        assert!(fits(number), "{number}");
    }
    for number in
        ["9007199254740993", "-9007199254740993", "1152921504606847000", "0.12345678901234567891", "1e400", "1e-400"]
    {
        assert!(!fits(number), "{number}");
    }
}
