use std::time::{Duration, Instant};

use serde_json::json;
use watchdesk_console::ViewWatch;
use watchdesk_model::SavedView;

use crate::people::EMAIL;
use crate::support::{Desk, utc};

fn save(desk: &Desk, name: &str, query: &str, notify: bool) -> watchdesk_console::Result<()> {
    desk.saved_views.save_view(
        &utc(),
        SavedView { name: name.into(), query: query.into(), notify, ..SavedView::default() },
        None,
    )
}

fn saved(desk: &Desk) -> Vec<String> {
    desk.saved_views.saved_views().unwrap().iter().map(|view| format!("{}={}", view.name, view.query)).collect()
}

#[test]
fn a_name_is_one_view_and_no_protected_text_is_kept() {
    let desk = Desk::new();
    save(&desk, "Failures", "status:failed", false).unwrap();
    save(&desk, " failures ", "status:failed CUST-77123", false).unwrap();
    save(&desk, &format!("About {EMAIL}"), "", false).unwrap();
    assert!(save(&desk, "Typo", "stauts:failed", false).unwrap_err().to_string().contains("status"));
    assert!(save(&desk, "Hers", EMAIL, false).unwrap_err().to_string().contains("Find by value"));
    assert!(save(&desk, " ", "", false).is_err());
    assert_eq!(saved(&desk), ["About [masked:email]=", "failures=status:failed CUST-77123"]);

    desk.saved_views.remove_view(&utc(), "About [masked:email]").unwrap();
    desk.configure(&utc(), "[[masking.rules]]\nname = 'customer'\npattern = 'CUST-[0-9]+'").unwrap();
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert_eq!(saved(&desk), ["failures=status:failed [masked:customer]"]);
    assert!(!desk.holds(EMAIL) && !desk.holds("CUST-77123"));
}

#[test]
fn names_that_become_alike_lose_no_view() {
    let desk = Desk::new();
    let rename = |was, name: &str| {
        desk.saved_views.save_view(
            &utc(),
            SavedView { name: name.into(), query: "new".into(), ..SavedView::default() },
            Some(was),
        )
    };
    save(&desk, "My view", "old", false).unwrap();
    save(&desk, &format!("About {EMAIL}"), "hers", false).unwrap();
    assert!(save(&desk, "About bo@example.net", "his", false).unwrap_err().to_string().contains("once masked"));
    rename("My view", "My  view").unwrap();
    assert_eq!(saved(&desk), ["About [masked:email]=hers", "My view=new"]);
    rename("About [masked:email]", "About bo@example.net").unwrap();
    rename("My view", "Other").unwrap();
    assert_eq!(saved(&desk), ["About [masked:email]=new", "Other=new"]);
}

#[test]
fn names_that_a_new_rule_makes_alike_stay_apart() {
    let desk = Desk::new();
    save(&desk, "For CUST-1", "one", false).unwrap();
    save(&desk, "for CUST-2", "two", false).unwrap();
    desk.configure(&utc(), "[[masking.rules]]\nname = 'customer'\npattern = 'CUST-[0-9]+'").unwrap();
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert_eq!(saved(&desk), ["For [masked:customer]=one", "for [masked:customer] (2)=two"]);
    desk.saved_views.remove_view(&utc(), "For [masked:customer]").unwrap();
    assert_eq!(saved(&desk), ["for [masked:customer] (2)=two"]);
}

#[test]
fn a_view_tells_once_of_what_arrives_in_it_or_changes_into_it() {
    let (desk, mut watch, mut now) = (Desk::new(), ViewWatch::default(), Instant::now());
    let mut heard = |minutes: u64| -> Vec<_> {
        now += Duration::from_secs(minutes * 60);
        watch
            .due(&desk.saved_views, now)
            .unwrap()
            .iter()
            .map(|notice| format!("{}: {}", notice.title, notice.body))
            .collect()
    };
    desk.push(json!([{"id": "old", "status": "failed"}, {"id": "live", "status": "running"}]));
    save(&desk, "Failures", "status:failed", true).unwrap();
    save(&desk, "Silent", "", false).unwrap();
    assert_eq!(heard(0), [""; 0]);
    desk.push(json!([{"id": "live", "status": "failed"}, {"id": "new", "status": "failed"}, {"id": "fine", "status": "completed"}]));
    assert_eq!(heard(0), [""; 0]);
    assert_eq!(heard(60), ["Failures: 2 new matches."]);
    desk.push(json!({"id": "new", "status": "failed", "error": "more detail"}));
    assert_eq!(heard(60), [""; 0]);
}

#[test]
fn a_view_may_ask_for_an_agent_that_is_named_like_a_person() {
    let desk = Desk::new();
    let query = r#"agent:"Sarah Miller" -source:"Marie Curie""#;
    save(&desk, "Runs of Sarah Miller", query, false).unwrap();
    desk.maintenance.mask_stored(&utc(), |_| {}).unwrap();
    assert_eq!(saved(&desk), [format!("Runs of Sarah Miller={query}")]);
    for query in [r#""Sarah Miller""#.to_owned(), format!("agent:{EMAIL}")] {
        assert!(save(&desk, "Hers", &query, false).is_err(), "{query}");
    }
}
