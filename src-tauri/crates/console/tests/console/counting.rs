//! Pages and counts come from facet groups and a roll-up. Here they are held against the rows themselves.

use fastrand::Rng;
use serde_json::{Value, json};
use watchdesk_model::query::Field;
use watchdesk_model::{PageRequest, Summary, Timestamp, Word};

use crate::support::{Desk, span, utc};

const START: i64 = 1_773_100_800;
const STATUSES: [&str; 3] = ["completed", "failed", "running"];

/// Over 256 facet groups, in one hour or in three days, many on the very edge of a quarter.
fn run(rng: &mut Rng, id: u32, version: u32, seconds: i64) -> Value {
    let start = START + if rng.bool() { rng.i64(0..seconds) } else { rng.i64(0..seconds / 900) * 900 };
    json!({
        "id": format!("r{id}"), "source": format!("s{}", id % 3), "status": rng.choice(STATUSES), "started_at": start,
        "agent": (!id.is_multiple_of(9)).then(|| format!("{}{}", rng.choice(["a", "A"]).unwrap(), rng.u8(0..60))),
        "input_tokens": rng.u8(..), "updated_at": START + i64::from(version),
    })
}

struct Term {
    text: String,
    field: Option<Field>,
    holds: Box<dyn Fn(&Summary) -> bool>,
}

fn terms(rng: &mut Rng, seconds: i64) -> Vec<Term> {
    let term = |text, field, holds| Term { text, field, holds };
    let mut moment = || Timestamp::from_micros((START + rng.i64(0..seconds / 450) * 450) * 1_000_000);
    let (since, until) = (moment(), moment());
    let (status, source, agent) =
        (rng.choice(STATUSES).unwrap(), format!("s{}", rng.u8(0..3)), format!("a{}", rng.u8(0..60)));
    let mut all: Vec<Term> = vec![
        term(format!("status:{status}"), Some(Field::Status), Box::new(move |row| row.status.as_str() == status)),
        term(
            format!("source:{source},s0"),
            Some(Field::Source),
            Box::new(move |row| [&source, "s0"].contains(&&*row.source)),
        ),
        term(
            format!("-agent:{agent}"),
            None,
            Box::new(move |row| row.agent.as_ref().is_none_or(|own| !own.eq_ignore_ascii_case(&agent))),
        ),
        term(format!("since:{since}"), None, Box::new(move |row| row.started_at >= Some(since))),
        term(format!("until:{until}"), None, Box::new(move |row| row.started_at <= Some(until))),
        term("tokens:>60".to_owned(), None, Box::new(|row| row.input_tokens > Some(60))),
    ];
    all.retain(|_| rng.u8(0..5) < 2);
    all
}

fn check(desk: &Desk, terms: &[Term], as_of: i64, older: &[Summary], newer: &[Summary]) {
    let query = terms.iter().map(|term| term.text.as_str()).collect::<Vec<_>>().join(" ");
    let passing = |rows: &[Summary], without: Option<Field>| -> Vec<Summary> {
        let counted = || terms.iter().filter(|term| without.is_none() || term.field != without);
        rows.iter().filter(|row| counted().all(|term| (term.holds)(row))).cloned().collect()
    };
    let wanted = passing(older, None);
    let counts = desk.browse.counts(&utc(), &query, Some(as_of)).unwrap();
    assert_eq!((counts.total, counts.newer), (wanted.len() as u64, passing(newer, None).len() as u64), "{query}");
    for (facet, value) in counts.facets.iter().zip::<[fn(&Summary) -> Option<&str>; 3]>([
        |row| Some(row.status.as_str()),
        |row| Some(&row.source),
        |row| row.agent.as_deref(),
    ]) {
        let rows = passing(older, Some(facet.field));
        for choice in &facet.choices {
            let with = rows.iter().filter(|row| value(row).is_some_and(|own| own.eq_ignore_ascii_case(&choice.value)));
            assert_eq!(choice.count, with.count() as u64, "{query}: {}", choice.value);
        }
        let with_any = rows.iter().filter_map(value).count() as u64;
        assert_eq!(facet.choices.iter().map(|choice| choice.count).sum::<u64>(), with_any, "{query}");
    }
    let mut drawn = 0;
    for bucket in &counts.histogram {
        for one in &bucket.counts {
            let inside = |row: &&Summary| (bucket.start..bucket.end).contains(&row.started_at.unwrap());
            assert_eq!(
                one.count,
                wanted.iter().filter(inside).filter(|row| row.status == one.status).count() as u64,
                "{query}"
            );
            drawn += one.count;
        }
    }
    assert_eq!(drawn, counts.total, "{query}");
    for ascending in [false, true] {
        let mut request =
            PageRequest { query: query.clone(), ascending, as_of: Some(as_of), limit: 90, ..PageRequest::default() };
        let mut seen = Vec::new();
        while seen.is_empty() || request.after.is_some() {
            let page = desk.browse.list(&utc(), &request).unwrap();
            seen.push(page.rows);
            request.after = page.next;
        }
        let mut seen = seen.concat();
        if ascending {
            seen.reverse();
        }
        assert!(seen == wanted, "{query}");
    }
}

#[test]
fn any_mix_of_filters_agrees_with_the_rows_after_changes_and_removals() {
    for (seed, seconds) in [(1, 3600), (2, 3 * 86_400)] {
        let (desk, mut rng) = (Desk::new(), Rng::with_seed(seed));
        desk.push((0..500).map(|id| run(&mut rng, id, 0, seconds)).collect());
        desk.push((0..150).map(|id| run(&mut rng, id * 2, 1, seconds)).collect());
        desk.sources.remove_source(&utc(), "s1", true).unwrap();
        let as_of = desk.browse.list(&utc(), &PageRequest::default()).unwrap().as_of;
        let older = desk.rows("");
        desk.push((500..560).map(|id| run(&mut rng, id, 0, seconds)).collect());
        let newer: Vec<_> = desk.rows("").into_iter().filter(|row| !older.contains(row)).collect();
        assert_eq!((older.len(), newer.len()), (333, 60));
        for _ in 0..60 {
            check(&desk, &terms(&mut rng, seconds), as_of, &older, &newer);
        }
    }
}

#[test]
fn a_trace_that_goes_quiet_is_counted_under_its_new_status() {
    let desk = Desk::new();
    let mut child = span(2, Some(1), json!({}));
    child["endTimeUnixNano"] = json!(format!("{}000", Timestamp::now().micros()));
    desk.push_spans("shop", &[child]);
    let counts = || ["status:running", "status:incomplete"].map(|query| desk.browse.count(&utc(), query).unwrap());
    assert_eq!(counts(), [1, 0]);
    desk.sql()
        .execute_batch("UPDATE executions SET incomplete_at = 1; UPDATE steps SET ended_at = started_at")
        .unwrap();
    assert_eq!(counts(), [0, 1]);
}

#[test]
fn a_cancelled_query_stops_and_the_next_one_runs() {
    let (desk, mut rng, impatient) = (Desk::new(), Rng::with_seed(3), utc());
    desk.push((0..300).map(|id| run(&mut rng, id, 0, 3600)).collect());
    impatient.cancel.cancel();
    assert_eq!(desk.browse.counts(&impatient, "tokens:>=0", None).unwrap_err().to_string(), "the query was cancelled");
    assert_eq!(desk.browse.count(&utc(), "tokens:>=0").unwrap(), 300);
}
