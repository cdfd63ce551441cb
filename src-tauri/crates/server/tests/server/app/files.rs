//! Uploads and downloads.

use futures_util::{StreamExt, stream};
use reqwest::{Body, Method};
use serde_json::json;
use watchdesk_model::Role;

use super::team::{EMAIL, Team, run};
use crate::harness::gzip;

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_is_masked_and_comes_back_whole_as_a_download() {
    let team = Team::start().await;
    let (ada, otto) = (team.sign_in("ada").await, team.hire("otto", Role::Operator).await);
    let mut events = otto.events().await;
    let lines: Vec<_> = (2..=300).map(|number| run(&format!("r{number}"))).chain(["{]".to_owned()]).collect();
    let upload = otto.begin(Method::POST, "/api/import_file?name=runs.gz", gzip(lines.join("\n").as_bytes())).await;
    let report: serde_json::Value = upload.json().await.unwrap();
    let said = json!([report["executions"], report["done"], report["rejections"][0]["file"]]);
    assert_eq!(said, json!([299, true, "runs.gz"]));
    assert_eq!(team.audit("import"), ["otto ok an uploaded file"]);

    let list = |query| json!({"list": {"query": query, "sort": "time", "ascending": false, "limit": 1}, "csv": false});
    let all = list("");
    let file = otto.post("export_list", &all).await;
    assert_eq!(file.header("content-disposition"), "attachment; filename=\"executions.jsonl\"");
    assert!(file.text.len() > 64 << 10 && file.text.lines().count() == 300 && !file.text.contains(EMAIL));
    events.wait_for("\"written\":300").await;
    assert_eq!(team.audit("export"), ["otto ok all executions, as JSON Lines"]);

    // A link is for its own session, and once.
    let link = otto.call("export_list?link", all).await;
    let url = link["url"].as_str().unwrap();
    assert_eq!(ada.get(url).await.status, 404);
    assert_eq!(otto.get(url).await.text, file.text);
    assert_eq!(otto.get(url).await.status, 404);

    let id = team.console.browse.resolve("r1").unwrap();
    assert_eq!(otto.call("export_execution", json!({"id": id})).await["id"], "r1");
    assert!(otto.post("export_audit", json!({"filter": {}, "csv": true})).await.text.starts_with("seq,at,actor"));
    assert_eq!(otto.status("save_output", json!({"id": id})).await, 400);
    assert_eq!(otto.post("export_list?link", list("since:never")).await.json()["code"], "bad_query");
}

#[tokio::test(flavor = "multi_thread")]
async fn stalled_uploads_hold_up_nobody_else_and_end_with_their_session() {
    let team = Team::start().await;
    let (ada, otto) = (team.sign_in("ada").await, team.hire("otto", Role::Operator).await);
    let mut events = otto.events().await;
    let stall = |number: usize| {
        let body = stream::iter([Ok::<_, std::io::Error>("{")]).chain(stream::pending());
        let (otto, path) = (otto.clone(), format!("/api/import_file?name=stalled-{number}"));
        tokio::spawn(
            async move { otto.begin(Method::POST, &path, Body::wrap_stream(body)).await.text().await.unwrap() },
        )
    };
    let first = stall(0);
    events.wait_for("stalled-0").await;
    let _others: Vec<_> = (1..8).map(stall).collect();

    assert_eq!(ada.post("import_file?name=hers", run("r2")).await.json()["executions"], 1);
    assert_eq!(otto.call("inbox", json!({})).await, json!([]));
    otto.call("lock", json!({})).await;
    assert!(first.await.unwrap().contains("the session ended"));
}
