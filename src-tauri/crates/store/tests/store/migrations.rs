use rusqlite::Connection;
use tempfile::TempDir;
use watchdesk_store::{Error, Inspection, Schema};

use crate::support::{Cache, fixture};

fn tables(cache: &Cache) -> String {
    let sql = "SELECT group_concat(sql, ';') FROM (SELECT sql FROM sqlite_schema ORDER BY name)";
    cache.sql().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_released_database_gets_the_tables_of_a_new_one_and_keeps_its_runs() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("watchdesk.db");
    std::fs::copy(fixture("upgrades/0.1.0/data/watchdesk.db"), &path).unwrap();
    assert_eq!(Schema::of(&path).unwrap(), Schema::Older);
    let cache = Cache::in_dir(dir);
    assert_eq!((Schema::of(&path).unwrap(), tables(&cache)), (Schema::Current, tables(&Cache::new())));
    assert_eq!((cache.rows("").len(), cache.found("Zürich")), (8, vec!["escaped".to_owned()]));
    Inspection::of(&path).unwrap().check().unwrap();
}

#[test]
fn a_migration_that_fails_leaves_the_version_as_it_was() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("watchdesk.db");
    std::fs::copy(fixture("upgrades/0.1.0/data/watchdesk.db"), &path).unwrap();
    let sql = Connection::open(&path).unwrap();
    // In the way of a late migration, so that earlier ones have run.
    sql.execute("CREATE TABLE gate_tools (mine)", []).unwrap();
    assert!(matches!(Schema::migrate(&path), Err(Error::Migration(_))));
    assert_eq!(sql.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).unwrap(), 6);
}

#[test]
fn an_upgrade_reads_none_of_the_large_tables() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("watchdesk.db");
    std::fs::copy(fixture("upgrades/0.1.0/data/watchdesk.db"), &path).unwrap();
    let sql = Connection::open(&path).unwrap();
    let fill = "
        CREATE TEMP VIEW n (i) AS WITH RECURSIVE n (i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n LIMIT 200) SELECT i FROM n;
        INSERT INTO parts SELECT i << 21, zeroblob(3000) FROM n;
        INSERT INTO search_data SELECT i << 37, zeroblob(3000) FROM n;
        INSERT INTO executions (key, id, first_seen_at, sort_at, subject) SELECT i, i, 0, 0, hex(zeroblob(1500)) FROM n;
        INSERT INTO sealed_values SELECT i, '', x'00', '', '', 1, 0, zeroblob(900) FROM n;
        INSERT INTO steps (part, id, position, kind, name, status, has_input, has_output, raw, pseudonymized, forbidden,
            snapshot_finished) SELECT (i << 21) + 1, i, 0, '', hex(zeroblob(1500)), '', 0, 0, 0, 0, 0, 0 FROM n;";
    sql.execute_batch(fill).unwrap();
    // A leaf near the end of each, on which a scan fails. The last one tells the greatest key.
    let leaf = "SELECT pageno FROM dbstat WHERE name = ?1 AND pagetype = 'leaf' ORDER BY path DESC LIMIT 1 OFFSET 5";
    let leaves = ["parts", "search_data", "executions", "sealed_values", "steps"]
        .map(|table| sql.query_row(leaf, [table], |row| row.get::<_, u32>(0)).unwrap());
    drop(sql);
    let mut bytes = std::fs::read(&path).unwrap();
    leaves.iter().for_each(|page| bytes[(*page as usize - 1) * 4096] = 0xFF);
    std::fs::write(&path, &bytes).unwrap();
    Schema::migrate(&path).unwrap();
}
