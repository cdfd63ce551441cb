use crate::harness::{Desk, JSON, fixture, gzip};

#[test]
fn executions_are_kept_under_the_named_source() {
    let (desk, sample) = (Desk::start(), fixture("executions.jsonl"));
    for body in [gzip(&sample), sample] {
        let answer = desk.post("/v1/executions?source=night%20shift", &[], &body);
        assert_eq!((answer.status, answer.json()["executions"].as_u64()), (200, Some(4)));
    }
    assert_eq!(desk.rows().iter().map(|row| &row.source).collect::<Vec<_>>(), ["night shift"; 4]);
}

#[test]
fn a_bad_record_is_listed_and_the_rest_is_kept() {
    let desk = Desk::start();
    let answer = desk.post("/v1/executions", &[JSON], b"{\"id\": 1, \"status\": \"failed\"}\n{\"id\": 2}\n");
    let body = answer.json();
    assert_eq!((answer.status, body["executions"].as_u64(), body["rejected"].as_u64()), (400, Some(1), Some(1)));
    assert!(body["rejections"][0]["line"] == 2 && answer.says("`status` is missing"));
    assert_eq!(desk.rows().len(), 1);
}

#[test]
fn an_empty_body_or_a_bad_source_is_refused() {
    let (desk, sample) = (Desk::start(), fixture("executions.jsonl"));
    assert_eq!(desk.post("/v1/executions", &[JSON], b"").status, 400);
    for query in ["source=", "source=a&source=b", "source=a%0Ab"] {
        assert_eq!(desk.post(&format!("/v1/executions?{query}"), &[JSON], &sample).status, 400, "{query}");
    }
    assert!(desk.rows().is_empty());
}
