use serde_json::json;
use watchdesk_console::Session;
use watchdesk_model::Preferences;
use watchdesk_model::query::{Field, with_values};

use crate::support::{Desk, utc};

#[test]
fn a_facet_counts_under_the_other_fields_and_shows_what_is_chosen() {
    let counts = Desk::with_sample()
        .browse
        .counts(&utc(), "status:Completed,failed -agent:\"fraud check\" since:2026-01-01", None)
        .unwrap();
    let facet = |field| {
        let choices = &counts.facets.iter().find(|facet| facet.field == field).unwrap().choices;
        choices.iter().map(|choice| (choice.value.as_str(), choice.count, choice.selected)).collect::<Vec<_>>()
    };
    assert_eq!(
        facet(Field::Status),
        [("completed", 1, true), ("interop_pending", 1, false), ("running", 1, false), ("failed", 0, true)]
    );
    assert_eq!(facet(Field::Agent), [("Refund desk", 1, false)]);
    assert_eq!((counts.total, counts.since.as_deref()), (1, Some("2026-01-01")));
}

#[test]
fn dates_and_the_histogram_follow_the_display_zone_across_a_clock_change() {
    let desk = Desk::new();
    desk.push(json!([
        {"id": "a", "status": "failed", "started_at": "2026-03-10T11:30:00Z"},
        {"id": "b", "status": "completed", "started_at": "2026-04-30T11:30:00Z"},
    ]));
    let caller_in = |zone: &str| {
        let session = Session::default();
        desk.app
            .set_preferences(&session, Preferences { zone: Some(zone.to_owned()), ..Preferences::default() })
            .unwrap();
        desk.access.caller(&session).unwrap()
    };
    assert_eq!(desk.browse.count(&caller_in("UTC"), "until:2026-03-10").unwrap(), 1);
    assert_eq!(desk.browse.count(&caller_in("Pacific/Auckland"), "until:2026-03-10").unwrap(), 0);
    let histogram = desk.browse.counts(&caller_in("Pacific/Auckland"), "", None).unwrap().histogram;
    let filled: Vec<_> =
        histogram.iter().filter(|bucket| !bucket.counts.is_empty()).map(|bucket| bucket.start.to_string()).collect();
    assert_eq!(filled, ["2026-03-10T11:00:00Z", "2026-04-29T12:00:00Z"]);
    assert!(histogram.windows(2).all(|pair| pair[0].end == pair[1].start));
    assert!(
        desk.app
            .set_preferences(
                &Session::default(),
                Preferences { zone: Some("Mars".to_owned()), ..Preferences::default() }
            )
            .is_err()
    );
}

#[test]
fn degraded_is_a_choice_of_the_status_filter() {
    let desk = Desk::new();
    let broken = json!([{"id": "s", "kind": "tool", "name": "pay", "status": "failed"}]);
    desk.push(json!([
        {"id": "a", "status": "completed", "steps": broken}, {"id": "b", "status": "completed"}, {"id": "c", "status": "failed"},
    ]));
    for query in ["is:degraded", "status:degraded"] {
        let counts = desk.browse.counts(&utc(), query, None).unwrap();
        let choices = Vec::from_iter(counts.facets[0].choices.iter().map(|one| (&*one.value, one.count, one.selected)));
        assert_eq!(
            (counts.total, choices),
            (1, vec![("completed", 2, false), ("degraded", 1, true), ("failed", 1, false)])
        );
        assert_eq!(with_values(query, Field::Status, &["failed".to_owned()]), "status:failed");
    }
    assert_eq!(desk.found("status:failed,degraded"), ["a", "c"]);
    assert_eq!(desk.found("status:completed -is:degraded"), ["b"]);
}
