use std::collections::BTreeMap;

use regex::bytes::Regex;
use serde_json::{Value, json};
use watchdesk_model::audit::Action;
use watchdesk_model::policy::{SeenServer, SeenTool};
use watchdesk_store::{Inspection, NewAuditEntry};

use crate::support::{Cache, id_of};

/// Nothing else in the files has it, so whatever follows it there is the start of a run's word.
const MARK: &str = "zq";
const LETTERS: usize = 8;

fn word(random: &mut fastrand::Rng) -> String {
    // Few letters, so that neighbours in the index share long starts, and its keys are long.
    MARK.chars().chain((0..LETTERS).map(|_| random.char('a'..='f'))).collect()
}

/// Each word of it ends in the run's number, which no other run's does.
fn run(random: &mut fastrand::Rng, number: usize, id: &str) -> Value {
    let mut text =
        |most| (0..random.usize(1..most)).map(|_| format!("{}r{number}x ", word(random))).collect::<String>();
    let steps: Vec<_> =
        (0..3).map(|id| json!({"id": id, "name": text(6), "error": text(9), "output": text(40)})).collect();
    json!({"id": id, "status": "completed", "agent": text(2), "subject": text(9), "conversation_id": text(2), "steps": steps})
}

fn decide(cache: &Cache, runs: &[String]) {
    let ids: Vec<_> = runs.iter().map(|id| id_of(id)).collect();
    cache.store.write(|writer| writer.erase_all(&ids, &NewAuditEntry::new("ada", Action::Erase))).unwrap();
}

fn tell_index(cache: &Cache, command: &str, value: i64) {
    let sql = cache.sql();
    sql.execute_batch("PRAGMA secure_delete = ON").unwrap();
    sql.execute("INSERT INTO search (search, rank) VALUES (?1, ?2)", (command, value)).unwrap();
}

fn holds(cache: &Cache, word: &str) -> bool {
    Regex::new(word).unwrap().is_match(&cache.bytes())
}

/// The numbers of the runs that the files have a word of.
fn runs_in_files(cache: &Cache) -> Vec<usize> {
    let bytes = cache.bytes();
    let number_at = |at: usize| {
        let rest = bytes.get(at + MARK.len() + LETTERS..)?.strip_prefix(b"r")?;
        std::str::from_utf8(&rest[..rest.iter().take(6).position(|byte| *byte == b'x')?]).ok()?.parse().ok()
    };
    Regex::new(MARK).unwrap().find_iter(&bytes).filter_map(|found| number_at(found.start())).collect()
}

/// The keys of the index that are not the start of any term that it has.
fn stale_keys(cache: &Cache) -> i64 {
    let sql = cache.sql();
    sql.execute("CREATE VIRTUAL TABLE temp.terms USING fts5vocab (main, search, row)", []).unwrap();
    let stale = "SELECT count(*) FROM (SELECT substr(CAST(term AS TEXT), 2) AS key FROM search_idx) WHERE key <> ''
                 AND NOT EXISTS (SELECT 1 FROM terms WHERE term >= key AND term < key || char(1114111))";
    sql.query_row(stale, [], |row| row.get(0)).unwrap()
}

#[test]
fn under_churn_an_erased_run_leaves_no_trace() {
    let (cache, mut random) = (Cache::new(), fastrand::Rng::with_seed(16));
    // Small leaves, so that the index has many keys, and merges that are under way.
    tell_index(&cache, "pgsz", 256);
    let (mut kept, mut count) = (BTreeMap::new(), 0);
    for round in 0..12 {
        for _ in 0..3 {
            let mut runs = Vec::new();
            for _ in 0..12 {
                // A run that is sent again changes its rows' sizes, and so moves its neighbours.
                let again = random.choice(kept.keys().copied().collect::<Vec<usize>>()).filter(|_| random.bool());
                let number = again.unwrap_or(count);
                count += 1;
                let id = kept.entry(number).or_insert_with(|| format!("{}r{number}x", word(&mut random)));
                runs.push(run(&mut random, number, id));
            }
            cache.push(json!(runs));
            cache.catch_up();
        }
        if round % 3 == 2 {
            tell_index(&cache, "merge", -40);
        }
        if round == 7 {
            // Another program's checkpoint scrubs nothing.
            cache.sql().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        }
        let chosen: Vec<_> = kept.keys().copied().filter(|_| random.u8(..6) == 0).collect();
        let gone: Vec<_> = chosen.iter().filter_map(|number| kept.remove(number)).collect();
        decide(&cache, &gone);
        cache.store.clear_remnants().unwrap();

        let found = runs_in_files(&cache);
        assert_eq!(found.iter().find(|number| !kept.contains_key(number)), None, "round {round}");
        assert!(kept.keys().all(|number| found.contains(number)));
        assert_eq!(stale_keys(&cache), 0, "round {round}");
    }
    kept.values().for_each(|id| assert_eq!(cache.found(id), [id.as_str()]));
    Inspection::of(&cache.path()).unwrap().check().unwrap();
}

#[test]
fn a_merge_that_is_under_way_keeps_nothing_of_an_erased_run() {
    let cache = Cache::new();
    tell_index(&cache, "pgsz", 256);
    let late: String = (0..3000).map(|number| format!("zz{number} ")).collect();
    for (id, output) in [("gone", "aardwolf"), ("kept", &late)] {
        cache.push(json!({"id": id, "status": "completed", "output": output}));
        cache.catch_up();
    }
    // Far enough to use up the first run's segment, and not to the end.
    tell_index(&cache, "merge", -20);
    assert!(holds(&cache, "ardwolf"));
    decide(&cache, &["gone".to_owned()]);
    cache.store.clear_remnants().unwrap();
    assert!(!holds(&cache, "ardwolf"));
    tell_index(&cache, "merge", 1000);
    assert_eq!(cache.found("zz2999"), ["kept"]);
    Inspection::of(&cache.path()).unwrap().check().unwrap();
}

#[test]
fn a_decision_about_many_runs_is_audited_first_and_outlasts_its_process() {
    let cache = Cache::new();
    let ids: Vec<_> = (0..130).map(|number| format!("zqrun{number}")).collect();
    cache.push(
        ids.iter().map(|id| json!({"id": id, "status": "completed", "input": "mira.holt@example.com"})).collect(),
    );
    cache.catch_up();
    decide(&cache, &ids);
    assert_eq!((cache.number("SELECT count(*) FROM audit"), cache.number("SELECT count(*) FROM executions")), (1, 130));
    assert!(cache.store.remove_some().unwrap());

    let cache = cache.reopened();
    cache.store.clear_remnants().unwrap();
    for table in ["executions", "parts", "sealed_values", "held_values", "data_keys", "erasures", "removed"] {
        assert_eq!(cache.number(&format!("SELECT count(*) FROM {table}")), 0, "{table}");
    }
    assert_eq!(cache.number("SELECT count(DISTINCT execution_id) FROM audit WHERE actor = 'ada'"), 130);
    assert_eq!(cache.store.read(|reader| reader.verify_audit(None)).unwrap().fault, None);
    assert!(!holds(&cache, "qrun"));
}

#[test]
fn only_a_log_that_went_unscrubbed_costs_a_pass_over_the_file() {
    let cache = Cache::with_sample();
    cache.store.clear_remnants().unwrap();
    cache.push(json!({"id": "one", "status": "completed"}));
    let cache = cache.reopened();
    cache.push(json!({"id": "two", "status": "completed"}));
    assert!(!cache.store.clear_some().unwrap());
    cache.sql().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    assert!(cache.store.clear_some().unwrap());
}

#[test]
fn a_long_log_starts_over_without_a_pass_over_the_file() {
    let cache = Cache::new();
    cache.store.clear_remnants().unwrap();
    let sql = cache.sql();
    sql.execute_batch("PRAGMA wal_autocheckpoint = 0; INSERT INTO meta VALUES ('filler', zeroblob(34000000))").unwrap();
    cache.push(json!({"id": "one", "status": "completed"}));
    // Closing waits for the checkpoint, and leaves the log to the other store.
    let other = watchdesk_store::Store::open(&cache.path()).unwrap();
    let cache = cache.reopened();
    let frames: i64 = sql.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get(1)).unwrap();
    assert_eq!((frames, cache.store.clear_some().unwrap()), (1, false));
    drop(other);
}

/// More distinct terms than one turn adds or deletes, each of them twice.
fn many_words(mark: &str) -> String {
    let words: String = (0..15_000).map(|number| format!("{}{number}{mark} ", "x".repeat(28))).collect();
    format!("zq{mark}first {words} {words} zq{mark}last")
}

#[test]
fn a_huge_part_enters_and_leaves_the_index_in_turns() {
    let cache = Cache::new();
    let push = |output: String| cache.push(json!({"id": "huge", "status": "completed", "output": output}));
    let index_a_slice = || {
        let batch = cache.store.read(|reader| reader.next_index_batch(false)).unwrap().unwrap();
        assert!(cache.store.write(|writer| writer.index(&batch)).unwrap());
    };
    let hits = |word: &str| cache.number(&format!("SELECT count(*) FROM search('{word}')"));
    push(many_words("old"));
    index_a_slice();
    assert_eq!((hits("zqoldfirst"), hits("zqoldlast")), (1, 0));

    push(many_words("new") + " zqoldfirst");
    assert!(cache.number("SELECT count(*) FROM stale_terms") > 0);
    assert!(cache.store.read(|reader| reader.next_index_batch(false)).unwrap().is_none());
    cache.catch_up();
    assert_eq!(["zqoldfirst", "zqnewfirst", "zqnewlast"].map(hits), [1, 1, 1]);
    assert_eq!(hits(&format!("{}7old", "x".repeat(28))), 0);

    cache.push(json!({"id": "half", "status": "completed", "output": many_words("half")}));
    index_a_slice();
    decide(&cache, &["huge".to_owned(), "half".to_owned()]);
    cache.store.clear_remnants().unwrap();
    assert!(!holds(&cache, r"xxxx|\d(old|new|half)|(old|new|half)(first|last)"));
    Inspection::of(&cache.path()).unwrap().check().unwrap();
}

#[test]
fn a_tool_that_only_an_erased_connection_called_is_forgotten() {
    let cache = Cache::new();
    for (id, tools) in [("gone", ["listed", "shared", "zqmadeup"]), ("kept", ["shared"; 3])] {
        let steps = tools.map(|name| json!({"id": name, "kind": "tool", "name": name}));
        cache.push(json!({"id": id, "status": "completed", "agent_type": "mcp", "steps": steps}));
    }
    let tools = [("listed", Some(true)), ("shared", None), ("zqmadeup", None)];
    let tools = tools.map(|(name, read_only)| SeenTool { name: name.to_owned(), read_only }).to_vec();
    cache.store.write(|writer| writer.add_seen(&SeenServer { name: "import".to_owned(), tools })).unwrap();
    decide(&cache, &["gone".to_owned()]);
    cache.store.clear_remnants().unwrap();
    assert_eq!((cache.number("SELECT count(*) FROM gate_tools"), holds(&cache, "zqmadeup")), (2, false));
}
