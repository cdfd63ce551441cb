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
