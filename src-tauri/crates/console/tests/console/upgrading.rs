//! Version 0.1.0 imported and indexed `imported.jsonl`, or the files in `imported.txt`, into the data directory beside it.

use serde_json::json;
use tempfile::TempDir;
use watchdesk_console::{Console, Encoding};
use watchdesk_model::{PageRequest, Summary, Timestamp, marked};

use crate::leaks::configure;
use crate::overview::causes;
use crate::support::{Desk, TRACE, fixture, options, utc};

pub fn copy_of(name: &str) -> TempDir {
    let (from, dir) = (fixture(&format!("upgrades/{name}/data")), TempDir::new().unwrap());
    for entry in walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap).filter(|one| one.file_type().is_file()) {
        let to = dir.path().join(entry.path().strip_prefix(&from).unwrap());
        std::fs::create_dir_all(to.parent().unwrap()).unwrap();
        std::fs::copy(entry.path(), to).unwrap();
    }
    dir
}

fn upgraded() -> Desk {
    let dir = copy_of("0.1.0");
    Desk { console: Console::open(options(dir.path())).unwrap(), dir }
}

#[test]
fn runs_that_the_release_stored_read_like_runs_that_arrive_now() {
    let (old, new) = (upgraded(), Desk::new());
    new.ingest.push_executions(&std::fs::read(fixture("upgrades/0.1.0/imported.jsonl")).unwrap(), None).unwrap();
    assert_eq!(old.rows("").len(), 8);
    for row in old.rows("") {
        let fresh = new.browse.summaries(std::slice::from_ref(&row.id)).unwrap().remove(0);
        assert_eq!(comparable(row), comparable(fresh));
    }
    assert_eq!(causes(&old).len(), 3);
    for (query, id) in [("Zürich", "escaped"), ("agent:éclair tool:übersetzen", "names"), ("error:KeyError", "key")]
    {
        assert_eq!(old.found(query), [id], "{query}");
    }
}

#[test]
fn the_old_index_leaves_no_term_behind() {
    let desk = upgraded();
    assert!(desk.found("u00fcrich,kim").is_empty());
    desk.push(json!({"id": "escaped", "status": "completed", "output": "Bern"}));
    assert_eq!((desk.found("Zürich").len(), desk.found("Bern").len()), (0, 1));
    let sql = desk.sql();
    sql.execute("CREATE VIRTUAL TABLE temp.terms USING fts5vocab (main, search, row)", []).unwrap();
    assert!(!sql.prepare("SELECT 1 FROM terms WHERE term LIKE '%rich'").unwrap().exists([]).unwrap());
}

/// Fingerprints differ between data directories.
fn comparable(row: Summary) -> String {
    // The release made this run's declared input and output a step's own, and left no sign of that.
    let is_known = |_: &String| row.external_id != "e2a729b0d40aacd35e698f0c2331c834";
    let (subject, output_preview) = (row.subject.filter(is_known), row.output_preview.filter(is_known));
    let row = json!(Summary { first_seen_at: Timestamp::from_micros(0), subject, output_preview, ..row });
    marked::render_with(&row.to_string(), |mask| mask.kind.clone()).into_owned()
}

#[test]
fn spans_that_the_release_stored_get_todays_figures_and_keep_their_masks() {
    let (dir, new) = (copy_of("0.1.0-spans"), Desk::new());
    let old = Desk { console: Console::open(options(dir.path())).unwrap(), dir };
    let sealed = || -> Vec<Vec<u8>> {
        let sql = old.sql();
        let mut all = sql.prepare("SELECT ciphertext FROM sealed_values").unwrap();
        all.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    let before = sealed();
    for name in std::fs::read_to_string(fixture("upgrades/0.1.0-spans/imported.txt")).unwrap().lines() {
        new.ingest.push_otlp(&std::fs::read(fixture(name)).unwrap(), Encoding::Json).unwrap();
    }
    let rows = |desk: &Desk| Vec::from_iter(desk.rows("").into_iter().map(comparable));
    assert_eq!(rows(&old).len(), new.rows("").len());
    rows(&old).into_iter().zip(rows(&new)).for_each(|(old, new)| assert_eq!(old, new));
    let after = sealed();
    assert!(!before.is_empty() && before.iter().all(|value| after.contains(value)));
    assert!(!old.holds("maria.keller@") && old.found("Leeds") == new.found("Leeds"));
}

#[test]
fn a_rule_covers_the_input_that_a_stored_span_gains() {
    let desk = Desk::new();
    configure(&desk, "[[masking.rules]]\npath = '/input'");
    let step = json!({"id": "00000000000000a1", "name": "ask", "status": "completed", "span": {"service": "shop"},
                      "attributes": {"input.value": "about opal-finch"}});
    desk.push(json!({"id": TRACE, "id_kind": "trace", "source": "shop", "status": "completed", "steps": [step]}));
    desk.sql().execute("INSERT INTO sweeps (below) SELECT (max(key) + 1) << 21 FROM executions", []).unwrap();
    desk.rows("");
    let input = desk.show(TRACE)["steps"][0]["input"].to_string();
    assert!(input.contains("masked") && !input.contains("opal-finch"), "{input}");
}

#[test]
fn a_reader_of_a_few_runs_does_not_wait_for_a_long_sweep() {
    let desk = Desk::new();
    let run = |n: i64| json!({"id": n, "status": "completed", "started_at": 1_773_100_800 + n, "steps": [{"id": "s"}]});
    desk.push((0..3).map(run).collect());
    let sql = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
               INSERT INTO executions (id, first_seen_at, sort_at) SELECT printf('%016x', i), 0, 0 FROM n;
               UPDATE executions SET step_count = 0;
               INSERT INTO sweeps (below) SELECT (max(key) + 1) << 21 FROM executions";
    desk.sql().execute_batch(sql).unwrap();
    let newest = desk.browse.list(&utc(), &PageRequest { limit: 1, ..PageRequest::default() }).unwrap().rows;
    let oldest = desk.browse.execution(&desk.browse.resolve("0").unwrap()).unwrap().summary;
    assert_eq!((newest[0].external_id.as_str(), newest[0].step_count, oldest.step_count), ("2", 1, 1));
    let swept: i64 = desk.sql().query_row("SELECT sum(step_count) FROM executions", [], |row| row.get(0)).unwrap();
    assert_eq!(swept, 2);
}
