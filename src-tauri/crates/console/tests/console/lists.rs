use serde_json::json;
use watchdesk_console::Session;
use watchdesk_model::page::{PageRequest, Sort};
use watchdesk_model::preferences::Preferences;
use watchdesk_model::query::Field;

use crate::support::{Desk, utc};

fn push_runs(desk: &Desk, ids: std::ops::Range<u64>) {
    let run = |i: u64| {
        let (tokens, cost) = ((i % 3 < 2).then_some(i % 5), (i % 4 < 3).then_some((i % 7) as f64 * 0.1));
        let start = 1_773_100_800 + i / 4;
        json!({"id": format!("r{i:03}"), "status": "completed", "started_at": start, "ended_at": start + i % 2, "input_tokens": tokens, "cost": cost})
    };
    desk.push(ids.map(run).collect());
}

#[test]
fn runs_that_arrive_between_pages_repeat_and_skip_nothing() {
    for (sort, ascending) in
        [Sort::Time, Sort::Duration, Sort::Tokens, Sort::Cost].into_iter().flat_map(|s| [(s, false), (s, true)])
    {
        let desk = Desk::new();
        push_runs(&desk, 0..30);
        let whole = desk
            .browse
            .list(&utc(), &PageRequest { sort, ascending, limit: 100, ..PageRequest::default() })
            .unwrap()
            .rows;
        let (mut request, mut seen) = (PageRequest { sort, ascending, limit: 7, ..PageRequest::default() }, Vec::new());
        for round in 0..5 {
            let page = desk.browse.list(&utc(), &request).unwrap();
            assert_eq!(page.next.is_none(), round == 4);
            seen.extend(page.rows);
            (request.after, request.as_of) = (page.next, Some(page.as_of));
            push_runs(&desk, 30 + round * 2..32 + round * 2);
        }
        assert_eq!(seen, whole);
        let counts = desk.browse.counts(&utc(), "", request.as_of).unwrap();
        assert_eq!((counts.total, counts.newer), (30, 10));
        assert!(sort != Sort::Tokens || (seen[0].input_tokens.is_some() && seen[29].input_tokens.is_none()));
    }
}

#[test]
fn a_filter_pages_alike_through_dense_and_sparse_stretches() {
    let desk = Desk::new();
    push_runs(&desk, 0..200);
    // The second and third are too rare for a walk by time to fill a page.
    for (query, matches) in
        [("duration:>=0", 200), ("tokens:4 cost:>0.45", 5), ("tokens:4 cost:>0.45 since:2026-03-10T00:00:10", 4)]
    {
        for ascending in [false, true] {
            let all = PageRequest { ascending, limit: 200, ..PageRequest::default() };
            let (wanted, mut whole) = (desk.found(query), desk.browse.list(&utc(), &all).unwrap().rows);
            whole.retain(|row| wanted.contains(&row.external_id));
            let (mut request, mut seen) = (PageRequest { query: query.into(), limit: 2, ..all }, Vec::new());
            loop {
                let page = desk.browse.list(&utc(), &request).unwrap();
                seen.extend(page.rows);
                request.after = page.next;
                if request.after.is_none() {
                    break;
                }
            }
            assert_eq!((seen.len(), &seen), (matches, &whole), "{query}");
        }
    }
}

#[test]
fn each_field_filters_the_sample() {
    let desk = Desk::with_sample();
    for (query, wanted) in [
        ("status:running,interop_pending", &["run-5520", "run-5521"][..]),
        ("agent:\"refund desk\" source:IMPORT type:workflow trigger:api", &["run-5512"]),
        ("-type:workflow -status:running", &["run-5513", "run-5521"]),
        ("model:demo-default tool:issue_refund risk:high", &["run-5512"]),
        ("-tool:issue_refund -duration:>1s", &["run-5520", "run-5521"]),
        ("visibility:restricted,raw_access", &["run-5513", "run-5520"]),
        ("visibility:none", &["run-5521"]),
        ("conversation:conv-91 automation:late-parcels run_type:consult", &["run-5520"]),
        ("environment:production revision:7 target:live", &["run-5512"]),
        ("error:\"NOT called\" has:warning has:error", &["run-5512"]),
        ("has:protected", &["run-5512", "run-5513", "run-5520"]),
        ("tokens:974 cost:<0.01 duration:>=12.4s", &["run-5512"]),
        ("since:2026-03-10T09:10:00Z until:2026-03-10", &["run-5520", "run-5521"]),
        ("agent:\"'; DROP TABLE executions; --\" error:%", &[]),
    ] {
        assert_eq!(desk.found(query), wanted, "{query}");
    }
}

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
fn a_run_without_a_start_sorts_by_when_it_was_first_seen() {
    let desk = Desk::with_sample();
    desk.push(json!({"id": "timeless", "status": "queued"}));
    let newest = &desk.rows("since:15m")[0];
    assert_eq!((newest.external_id.as_str(), newest.started_at, newest.duration_ms), ("timeless", None, None));
}
