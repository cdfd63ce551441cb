//! What needs an admin once there is one, and what is only put on the record.

use watchdesk_console::ExportFormat;
use watchdesk_console::view::SourceDraft;
use watchdesk_model::audit::AuditFilter;
use watchdesk_model::{Role, SourceConfig, Timestamp};

use crate::people::assert_refused;
use crate::support::{Desk, utc};

fn draft(url: &str, existing: bool) -> SourceDraft {
    let (name, kind, token_env) = ("prod".to_owned(), "langgraph".to_owned(), Some("AGENTS_KEY".to_owned()));
    let config = SourceConfig { name, kind, url: url.to_owned(), token_env, ..SourceConfig::default() };
    SourceDraft { config, token: None, existing }
}

const HERE: &str = "http://127.0.0.1:9";
const THERE: &str = "http://127.0.0.1:10";

#[tokio::test]
async fn sources_and_pruning_are_an_admins() {
    let (desk, ada) = Desk::with_admin();
    let ivy = desk.hire(&ada, "ivy", Role::Investigator);
    desk.sources.save_source(&ada, draft(HERE, false)).unwrap();
    for by in [utc(), ivy] {
        assert_refused(desk.sources.save_source(&by, draft(THERE, false)), "admin");
        assert_refused(desk.sources.save_source(&by, draft(THERE, true)), "admin");
        assert_refused(desk.sources.remove_source(&by, "prod", false), "admin");
        assert_refused(desk.maintenance.prune(&by, Timestamp::now(), |_| {}), "admin");
        assert_refused(desk.sources.test_source(by.clone(), draft(THERE, false)).await, "admin");
        assert_refused(desk.sources.preview_source(by.clone(), draft(THERE, true), None).await, "admin");
        desk.sources.test_source(by, draft(HERE, true)).await.unwrap();
    }
    assert_eq!((&*desk.sources.sources().unwrap().fetched[0].config.url, desk.found("").len()), (HERE, 1));

    desk.sources.pause_source(&utc(), "prod", true).unwrap();
    desk.sources.save_source(&ada, draft(THERE, true)).unwrap();
    desk.sources.remove_source(&ada, "prod", false).unwrap();
    assert_eq!(desk.maintenance.prune(&ada, Timestamp::now(), |_| {}).unwrap().executions, 1);
    for action in ["source_edit", "source_remove", "prune"] {
        assert_eq!(desk.audited_as(action), ["(not signed in) refused", "ivy refused", "ada ok"], "{action}");
    }
    assert_eq!((&*desk.audited_as("source_add")[0], desk.audited_as("source_pause").len()), ("ada ok", 1));
}

#[test]
fn a_new_origin_gets_the_variable_only_if_it_is_given_again() {
    let desk = Desk::new();
    let variable = |draft| {
        desk.sources.save_source(&utc(), draft).unwrap();
        desk.sources.sources().unwrap().fetched.remove(0).config.token_env
    };
    assert!(variable(draft(HERE, false)).is_some());
    assert!(variable(draft(&format!("{HERE}/v2"), true)).is_some());
    assert_eq!(variable(draft(THERE, true)), None);
    assert!(variable(draft(THERE, true)).is_some());
    assert!(variable(SourceDraft { token: Some(String::new()), ..draft(HERE, true) }).is_some());
    let last = desk.log().pop().unwrap().detail.unwrap();
    assert_eq!(last, format!("source prod: langgraph at {HERE}, with the variable AGENTS_KEY"));
}

#[test]
fn exports_and_backups_are_on_the_record_before_they_are_written() {
    let (desk, ada) = Desk::with_admin();
    let (id, out) = (desk.browse.resolve("r1").unwrap(), &mut Vec::new());
    desk.exports.export(&utc(), "Holt", ExportFormat::Csv, out).unwrap();
    desk.exports.export_one(&ada, &id, out).unwrap();
    desk.audit.export_audit(&ada, &AuditFilter::default(), ExportFormat::JsonLines, out).unwrap();
    desk.back_up(&ada, &desk.dir.path().join("first.db")).unwrap();
    assert_eq!(desk.audited_as("export"), ["(not signed in) ok", "ada ok", "ada ok"]);
    assert_eq!(desk.audited_as("backup"), ["ada ok"]);
    assert!(!format!("{:?}", desk.log()).contains("Holt"));

    out.clear();
    desk.edit("CREATE TRIGGER closed BEFORE INSERT ON audit BEGIN SELECT raise(ABORT, 'no'); END");
    assert!(desk.exports.export(&utc(), "", ExportFormat::Csv, out).is_err() && out.is_empty());
    assert!(desk.back_up(&utc(), &desk.dir.path().join("second.db")).is_err());
}
