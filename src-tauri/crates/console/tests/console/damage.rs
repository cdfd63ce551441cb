//! Damage is found, stays with its run, and can be mended.

use chrono::TimeDelta;
use serde_json::{Value, json};
use watchdesk_console::view::{Checked, EraseTarget};
use watchdesk_console::{ExportFormat, Scan};
use watchdesk_model::request::Parked;
use watchdesk_model::{Paging, Timestamp};

use crate::fake_platform;
use crate::people::{EMAIL, failure};
use crate::scripted_source::{approval, parked};
use crate::support::{Desk, TRACE, span, utc};

/// The one pack of the run `hurt`.
const HURT: &str = "id = (SELECT key << 21 FROM executions WHERE external_id = 'hurt')";

fn run(id: &str) -> Value {
    json!({
        "id": id, "status": "completed", "agent": "desk", "started_at": "2026-03-10T09:00:00Z", "conversation_id": "talk",
        "input": format!("zq{id}input and more"),
        "steps": [{"id": "a", "kind": "tool", "name": "look", "output": format!("zq{id}output of a tool")}],
    })
}

fn fill(desk: &Desk) {
    desk.push(json!([run("hurt"), run("well"), run("fine")]));
    desk.indexer.catch_up_index().unwrap();
}

fn spoil(desk: &Desk, which: &str) {
    desk.edit(&format!("UPDATE parts SET body = x'0badc0ffee' WHERE {which}"));
}

fn check(desk: &Desk) -> Checked {
    desk.maintenance.check_database(|_| {}).unwrap()
}

fn named(desk: &Desk) -> Vec<String> {
    check(desk).damaged.into_iter().map(|run| run.external_id).collect()
}

fn bodies(desk: &Desk, sql: &str) -> Vec<(i64, Vec<u8>)> {
    let connection = desk.sql();
    let mut statement = connection.prepare(sql).unwrap();
    statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?))).unwrap().map(Result::unwrap).collect()
}

/// As an earlier release wrote them, after `change` to their text.
fn store_without_checksums(desk: &Desk, change: impl Fn(String) -> String) {
    for (read, write) in [
        ("SELECT id, body FROM parts", "UPDATE parts SET body = ?2, checksum = NULL WHERE id = ?1"),
        ("SELECT key, ask FROM requests", "UPDATE requests SET ask = ?2 WHERE key = ?1"),
    ] {
        for (id, body) in bodies(desk, read) {
            let text = change(String::from_utf8(zstd::decode_all(&*body).unwrap()).unwrap());
            desk.sql().execute(write, (id, zstd::bulk::compress(text.as_bytes(), 3).unwrap())).unwrap();
        }
    }
}

#[test]
fn every_flipped_bit_is_found_and_the_mark_goes_when_the_pack_is_whole_again() {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(1));
    fill(&desk);
    let (id, body) = bodies(&desk, "SELECT id, body FROM parts").remove(0);
    let put = |body: &[u8]| desk.sql().execute("UPDATE parts SET body = ?2 WHERE id = ?1", (id, body)).unwrap();
    // Those of the frame's descriptor, one of which switches its own checksum off, and some of the rest.
    for bit in (32..40).chain((0..12).map(|_| random.usize(..body.len() * 8))) {
        let mut flipped = body.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        put(&flipped);
        assert_eq!(named(&desk), ["hurt"], "bit {bit}");
    }
    assert_eq!(desk.found("has:damage"), ["hurt"]);
    put(&body);
    assert!(check(&desk).is_sound() && desk.found("has:damage").is_empty());
}

#[test]
fn a_cut_an_empty_a_missing_and_a_misplaced_pack_are_found_and_sending_again_mends_them() {
    let desk = Desk::new();
    fill(&desk);
    let whole = desk.show("hurt");
    for change in [
        "UPDATE parts SET body = substr(body, 1, length(body) - 4)",
        "UPDATE parts SET body = x''",
        "DELETE FROM parts",
        "UPDATE parts SET id = id + 1",
        "UPDATE parts SET (body, checksum) = (SELECT body, checksum FROM parts ORDER BY id DESC)",
    ] {
        desk.edit(&format!("{change} WHERE {HURT}"));
        assert_eq!(named(&desk), ["hurt"], "{change}");
        desk.push(run("hurt"));
        assert!(desk.found("has:damage").is_empty() && check(&desk).is_sound(), "{change}");
        assert_eq!((desk.show("hurt"), desk.found("zqhurtoutput")), (whole.clone(), vec!["hurt".to_owned()]));
    }
}

#[test]
fn all_readers_go_on_and_say_what_they_could_not_read() {
    let (desk, ada) = Desk::with_admin();
    fill(&desk);
    spoil(&desk, HURT);
    let found = desk.reveals.find_by_value(&ada, &"zqhurtinput".into(), "why").unwrap();
    assert_eq!(found.holders.unread[0].external_id, "hurt");
    assert_eq!(desk.inventory.take(&utc(), &Scan::of("", None)).unwrap().coverage.damaged, 1);
    assert_eq!(desk.found("\"of a tool\""), ["fine", "well"]);

    let (id, mut out) = (desk.browse.resolve("hurt").unwrap(), Vec::new());
    let refusal =
        failure(desk.exports.export(&utc(), "agent:desk conversation:talk", ExportFormat::JsonLines, &mut out));
    assert!(refusal.contains(id.as_str()) && String::from_utf8(out).unwrap().lines().count() == 2, "{refusal}");

    let (shown, view) = (desk.show("hurt"), desk.browse.execution(&id).unwrap());
    assert_eq!([&shown["damaged"], &shown["diagnostics"][0]["code"]], [&json!(true), &json!("damaged")]);
    assert!(shown["steps"][0]["name"] == "look" && shown["steps"][0]["warning"].as_str().unwrap().contains("damaged"));
    let paging = Paging { after: None, limit: 10 };
    assert_eq!(desk.browse.transcript(&view.conversation.unwrap(), &paging).unwrap().rows.len(), 3);
    desk.browse.lineage(&id).unwrap();
    assert_eq!((desk.found("has:damage"), desk.app.alarm()), (vec!["hurt".to_owned()], None));

    desk.configure(&ada, "[[masking.rules]]\npattern = 'zq\\w+output'\nclass = 'sensitive'").unwrap();
    assert!(failure(desk.maintenance.mask_stored(&ada, |_| {})).contains(id.as_str()));
    assert!(desk.found("zqwelloutput").is_empty());
}

#[test]
fn a_damaged_run_is_erased_or_pruned_without_a_trace_also_after_it_was_mended() {
    for (is_mended, is_erased) in [(false, true), (true, true), (false, false)] {
        let (desk, ada) = Desk::with_admin();
        desk.push(json!([run("well"), run("hurt")]));
        desk.indexer.catch_up_index().unwrap();
        spoil(&desk, HURT);
        if is_mended {
            desk.push(serde_json::from_str(&run("hurt").to_string().replace("zqhurtinput", "other")).unwrap());
            assert_eq!((desk.found("zqhurtinput").len(), desk.found("zqhurtoutput").len()), (0, 1));
        }
        if is_erased {
            let ids = vec![desk.browse.resolve("hurt").unwrap()];
            desk.maintenance.erase(&ada, &EraseTarget::Executions { ids }, "why").unwrap();
            assert!(!desk.holds("hurtinput") && !desk.holds("urtoutput") && !desk.holds("rtinput"));
            assert_eq!(desk.found("zqwellinput"), ["well"]);
        } else {
            desk.maintenance.prune(&ada, Timestamp::now().plus(-TimeDelta::days(1)), |_| {}).unwrap();
        }
        assert!(
            desk.found("zqhurtoutput").is_empty() && desk.found("conversation:talk").len() == usize::from(is_erased)
        );
        assert!(!desk.sql().prepare("SELECT 1 FROM search('zqhurtoutput')").unwrap().exists([]).unwrap());
        assert!(check(&desk).is_sound());
    }
}

#[test]
fn new_spans_of_a_damaged_run_are_stored_whole_though_they_repeat_a_lost_chunk() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut words = || (0..400).map(|_| random.lowercase()).collect::<String>();
    let history: Vec<_> = (0..30).map(|_| json!({"role": "user", "content": words()})).collect();
    let call = |id, to: &str| span(id, Some(1), json!({"input.value": json!(history).to_string(), "to": to}));
    let (desk, unhurt) = (Desk::new(), Desk::new());
    let (early, late) = ([call(2, "nobody")], [call(3, EMAIL), span(1, None, json!({}))]);
    [&desk, &unhurt].iter().for_each(|desk| desk.push_spans("s", &early));
    desk.indexer.catch_up_index().unwrap();
    spoil(&desk, "TRUE");
    [&desk, &unhurt].iter().for_each(|desk| desk.push_spans("s", &late));

    let (shown, whole) = (desk.show(TRACE), unhurt.show(TRACE));
    assert_eq!(
        [&shown["damaged"], &shown["status"], &shown["step_count"]],
        [&json!(true), &json!("completed"), &json!(3)]
    );
    assert_eq!(shown["steps"][2]["input"], whole["steps"][2]["input"]);
    desk.push_spans("s", &early);
    assert!(check(&desk).is_sound());
    assert_eq!(desk.show(TRACE)["steps"][1], whole["steps"][1]);
    let users = |desk: &Desk| desk.sql().query_row("SELECT sum(users) FROM passages", [], |row| row.get::<_, i64>(0));
    assert_eq!(users(&desk).unwrap(), users(&unhurt).unwrap());
}

#[test]
fn the_export_of_a_damaged_run_replaces_nothing_that_is_whole() {
    let (desk, other, mut out) = (Desk::new(), Desk::new(), Vec::new());
    [&desk, &other].into_iter().for_each(fill);
    spoil(&desk, HURT);
    let whole = other.show("hurt");
    desk.exports.export_one(&utc(), &desk.browse.resolve("hurt").unwrap(), &mut out).unwrap();
    other.push(serde_json::from_slice(&out).unwrap());
    assert_eq!(other.show("hurt"), whole);
}

#[test]
fn records_of_an_earlier_release_are_not_called_sound_before_they_have_checksums() {
    let desk = Desk::new();
    fill(&desk);
    desk.inbox.park(&parked(approval("k", &[("send", json!({}))]))).unwrap();
    store_without_checksums(&desk, |text| text.replace("\"id\":\"hurt\"", "\"id\":\"hurd\""));
    let first = check(&desk);
    assert_eq!((first.without_checksum, first.damaged.len(), first.is_sound()), (3, 1, false));
    assert_eq!((check(&desk).without_checksum, named(&desk)), (0, vec!["hurt".to_owned()]));
    desk.push(run("hurt"));
    assert!(check(&desk).is_sound());
}

#[test]
fn a_damaged_request_is_named_cannot_be_answered_and_keeps_no_span_out() {
    let (desk, ada) = Desk::with_admin();
    let asking = parked(approval("k", &[("send", json!({"amount": 100}))]));
    desk.inbox.park(&Parked { execution_id: Some(TRACE.to_owned()), ..asking }).unwrap();
    let (key, mut body) = bodies(&desk, "SELECT key, ask FROM requests").remove(0);
    let middle = body.len() / 2;
    body[middle] ^= 1;
    desk.sql().execute("UPDATE requests SET ask = ?2 WHERE key = ?1", (key, body)).unwrap();
    desk.push_spans("s", &[span(1, None, json!({"to": EMAIL}))]);
    let view = desk.inbox.request(&check(&desk).damaged_requests[0]).unwrap();
    assert!(!view.row.answerable && view.elsewhere.unwrap().contains("damaged") && desk.app.alarm().is_none());
    assert!(failure(desk.maintenance.mask_stored(&ada, |_| {})).contains("1 damaged request"));
}

#[tokio::test]
async fn sync_fetches_a_damaged_run_again() {
    let desk = fake_platform::Desk::new().await;
    desk.platform.put("old", "idle", TimeDelta::days(3));
    desk.platform.put("new", "idle", TimeDelta::zero());
    desk.sync().await;
    let whole = desk.execution("old");
    let sql = rusqlite::Connection::open(desk.console.data_dir().path().join("watchdesk.db")).unwrap();
    sql.execute("UPDATE parts SET body = x'00'", []).unwrap();
    assert_eq!(desk.console.maintenance.check_database(|_| {}).unwrap().damaged.len(), 2);
    assert_eq!(desk.sync().await, None);
    assert_eq!((desk.count("has:damage"), desk.execution("old")), (0, whole));
}
