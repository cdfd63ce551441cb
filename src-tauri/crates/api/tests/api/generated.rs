//! Files generated from the Rust types. `make generate` rewrites them.

use std::path::Path;

use watchdesk_model::Execution;

use crate::typescript::Files;

fn assert_current(path: &str, wanted: &str) {
    let file = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../..").join(path);
    if std::env::var_os("WATCHDESK_GENERATE").is_some() {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, wanted).unwrap();
    }
    assert!(std::fs::read_to_string(&file).is_ok_and(|found| found == wanted), "{path} is stale: run `make generate`");
}

#[test]
fn the_typescript_types_and_client_are_current() {
    let files = Files::generate();
    assert_current("ui/src/generated/types.ts", &files.types());
    assert_current("ui/src/generated/commands.ts", &files.client());
}

#[test]
fn json_schema_is_current() {
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Execution)).unwrap();
    assert_current("docs/execution.schema.json", &format!("{schema}\n"));
}
