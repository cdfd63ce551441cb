use serde_json::json;
use watchdesk_model::query::Query;
use watchdesk_model::{PageRequest, Sort};

use crate::support::Cache;

fn push_runs(cache: &Cache, ids: std::ops::Range<u64>) {
    let run = |i: u64| {
        let (tokens, cost) = ((i % 3 < 2).then_some(i % 5), (i % 4 < 3).then_some((i % 7) as f64 * 0.1));
        let start = 1_773_100_800 + i / 4;
        json!({"id": format!("r{i:03}"), "status": "completed", "started_at": start, "ended_at": start + i % 2, "input_tokens": tokens, "cost": cost})
    };
    cache.push(ids.map(run).collect());
}

#[test]
fn runs_that_arrive_between_pages_repeat_and_skip_nothing() {
    for (sort, ascending) in
        [Sort::Time, Sort::Duration, Sort::Tokens, Sort::Cost].into_iter().flat_map(|s| [(s, false), (s, true)])
    {
        let cache = Cache::new();
        push_runs(&cache, 0..30);
        let whole = cache.page(&PageRequest { sort, ascending, limit: 100, ..PageRequest::default() }).rows;
        let (mut request, mut seen) = (PageRequest { sort, ascending, limit: 7, ..PageRequest::default() }, Vec::new());
        for round in 0..5 {
            let page = cache.page(&request);
            assert_eq!(page.next.is_none(), round == 4);
            seen.extend(page.rows);
            (request.after, request.as_of) = (page.next, Some(page.as_of));
            push_runs(&cache, 30 + round * 2..32 + round * 2);
        }
        assert_eq!(seen, whole);
        let counts = cache.store.read(|reader| reader.facet_counts(&Query::default(), request.as_of.unwrap())).unwrap();
        assert_eq!((counts.total, counts.newer), (30, 10));
        assert!(sort != Sort::Tokens || (seen[0].input_tokens.is_some() && seen[29].input_tokens.is_none()));
    }
}

#[test]
fn a_filter_pages_alike_through_dense_and_sparse_stretches() {
    let cache = Cache::new();
    push_runs(&cache, 0..200);
    // The second and third are too rare for a walk by time to fill a page.
    for (query, matches) in
        [("duration:>=0", 200), ("tokens:4 cost:>0.45", 5), ("tokens:4 cost:>0.45 since:2026-03-10T00:00:10", 4)]
    {
        for ascending in [false, true] {
            let all = PageRequest { ascending, limit: 200, ..PageRequest::default() };
            let (wanted, mut whole) = (cache.found(query), cache.page(&all).rows);
            whole.retain(|row| wanted.contains(&row.external_id));
            let (mut request, mut seen) = (PageRequest { query: query.into(), limit: 2, ..all }, Vec::new());
            loop {
                let page = cache.page(&request);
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
    let cache = Cache::with_sample();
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
        assert_eq!(cache.found(query), wanted, "{query}");
    }
}

#[test]
fn a_run_without_a_start_sorts_by_when_it_was_first_seen() {
    let cache = Cache::with_sample();
    cache.push(json!({"id": "timeless", "status": "queued"}));
    let newest = &cache.rows("since:15m")[0];
    assert_eq!((newest.external_id.as_str(), newest.started_at, newest.duration_ms), ("timeless", None, None));
}
