use serde_json::json;
use watchdesk_model::cause::pattern;
use watchdesk_model::problem::{Occurrence, occurrences};
use watchdesk_model::{Class, Execution, ExecutionId, Status, Step, Summary, Timestamp, marked::Mask};

use crate::tool_calls::{model, tool, tree};

#[test]
fn what_differs_between_occurrences_splits_no_cause() {
    let masked = Mask::at_source(Class::Sensitive, "person", "3f9a12").mark();
    let same = [
        ["Order 404 is locked since 2026-03-10T09:30:00Z", "Order A-17 is locked since 10.03.2026, 9:30"],
        ["Timed out after 503 ms", "Timed out after 30.5 ms"],
        ["No match for 'red shoes'", "No match for \"Kim's hat\""],
        ["No customer 'Ada Byron'", &format!("No customer {masked}")],
        ["Closed until Tue, 10 Mar 2026 (request_id: qwxz)", "Closed until Friday, 3 April 2026 (request_id: k7)"],
        ["Missing items: 1, 2, 3", "Missing items: 7"],
        ["Refused (req_kQzXwLmPaB)", "Refused (550e8400-e29b-41d4-a716-446655440000)"],
        ["GET https://crm.example/users/ada?x=1 failed", "GET https://crm.example/users/kim failed"],
        ["Failed (request BFzkyymYwj)", "Failed (request 7Hq2xk91aB)"],
        ["Cannot read reports/alpha.pdf.", "Cannot read reports/eu/beta.csv."],
        ["File not found: /srv/a.txt", "File not found: /home/kim/notes.md"],
        ["Error: ValueError(\"No city 'Bern'\")\n Please fix your mistakes.", "ValueError(\"No city 'Rome'\")"],
    ];
    same.iter().for_each(|[one, other]| assert_eq!(pattern(one, None), pattern(other, None)));
    let about = |city: &str| pattern(&format!("No weather for {city}."), Some(&json!({"place": {"city": city}})));
    assert_eq!([about("Bern"), about("New York")], ["No weather for …"; 2]);
}

#[test]
fn different_causes_stay_apart() {
    for [one, other] in [
        ["Billing returned 422", "Billing returned 503"],
        ["Input invalid: missing", "Input invalid: malformed"],
        ["Error code: 429", "Error code: 500"],
        ["KeyError: 'sku'", "KeyError: 'price'"],
        ["ToolException('The disk is full')", "ToolException('The key has expired')"],
        ["Unknown field 'po_number'", "Unknown field 'vat_id'"],
        ["'NoneType' object has no attribute 'id'", "'list' object has no attribute 'id'"],
        ["400 - {'error': {'message': 'Too long'}}", "400 - {'error': {'message': 'Bad schema'}}"],
        ["Failed with exit code 1", "Failed with exit code 137"],
        ["Cannot reach https://crm.example/a", "Cannot reach https://mail.example/a"],
        ["Cannot send text/html", "Cannot send text/plain"],
        ["It can't be read and won't open", "It can't be found and won't open"],
    ] {
        assert_ne!(pattern(one, None), pattern(other, None));
    }
}

fn found(error: Option<&str>, steps: &[Step]) -> Vec<Occurrence> {
    let status = if error.is_some() { Status::Failed } else { Status::Completed };
    let (head, tree) = (Execution { status, error: error.map(str::to_owned), ..Execution::default() }, tree(steps));
    occurrences(&Summary::of(ExecutionId::of("", ""), &head, &tree, Timestamp::from_micros(0)), &head, &tree)
}

#[test]
fn a_loop_and_a_limit_follow_from_the_tool_that_keeps_failing() {
    let steps = vec![tool("find", json!("A"), json!({"error": "Down"})); 5];
    let all = found(Some("GraphRecursionError: Recursion limit of 25 reached"), &steps);
    let titles: Vec<_> = all.iter().map(|one| one.cause.title()).collect();
    let limit = "GraphRecursionError: Recursion limit of … reached";
    assert_eq!(titles, ["find fails: Down", "find is called in a loop: Down", limit]);
    let root = Some(all[0].cause.id());
    assert_eq!(all.iter().map(|one| &one.caused_by).collect::<Vec<_>>(), [&None, &root, &root]);

    let answered = [steps[0].clone(), model(json!("Go on"))];
    assert_eq!(found(Some("Rate limit reached"), &answered)[1].caused_by, None);
}

#[test]
fn a_degraded_run_wastes_what_it_spent_afterwards_and_a_mended_one_nothing() {
    let (bad, chat) = (tool("find", json!("A"), json!({"error": "Down"})), model(json!("Go on")));
    let all = found(None, &[chat.clone(), chat.clone(), chat.clone(), bad.clone(), chat]);
    assert_eq!(all.iter().map(|one| (one.step, one.wasted)).collect::<Vec<_>>(), [(Some(3), 0.25)]);
    assert_eq!(found(None, &[bad, tool("find", json!("A"), json!("ok"))]), []);
}

#[test]
fn an_error_that_names_the_runs_user_or_customer_is_one_cause_for_all_of_them() {
    let titles = |user: &str, tenant: &str| {
        let error = format!("{user} may not use the ledger of {tenant} on plan free");
        let head = Execution {
            status: Status::Failed,
            error: Some(error.clone()),
            user_id: Some(user.to_owned()),
            metadata: Some(json!({"tenant_name": tenant, "plan": "free"})),
            ..Execution::default()
        };
        let tree = tree(&[tool("find", json!("A"), json!({"error": error}))]);
        let row = Summary::of(ExecutionId::of("", ""), &head, &tree, Timestamp::from_micros(0));
        Vec::from_iter(occurrences(&row, &head, &tree).iter().map(|one| one.cause.title()))
    };
    let cause = "… may not use the ledger of … on plan free";
    assert_eq!(titles("kim", "Acme Corp"), [format!("find fails: {cause}"), cause.to_owned()]);
    assert_eq!(titles("u-17", "Globex"), titles("kim", "Acme Corp"));
}

#[test]
fn a_results_message_is_the_cause_where_its_span_has_only_a_code() {
    let step = tool("find", json!("A"), json!({"error": "Down"}));
    let step = Step { status: Status::Failed, error: Some("TOOL_ERROR".to_owned()), ..step };
    assert_eq!(found(None, &[step])[0].cause.title(), "find fails: Down");
}
