use chrono::{NaiveDate, TimeDelta};
use chrono_tz::{TZ_VARIANTS, Tz};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use watchdesk_model::query::{Clock, Comparison, Field, Has, Query, QueryError, Term, Test, quoted, with_values};
use watchdesk_model::{Status, Timestamp, Visibility, Word};

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

fn parse_in(zone: Tz, text: &str) -> Result<Query, QueryError> {
    Query::parse(text, Clock { now: at("2026-03-12T12:00:00Z"), zone })
}

fn terms(text: &str) -> Vec<Term> {
    parse_in(Tz::UTC, text).unwrap().terms
}

fn tests(text: &str) -> Vec<Vec<Test>> {
    terms(text).into_iter().map(|term| term.any).collect()
}

fn fault(text: &str) -> QueryError {
    parse_in(Tz::UTC, text).unwrap_err()
}

fn words(text: &str) -> Test {
    Test::Text(text.into())
}

fn period(zone: Tz, value: &str) -> (Timestamp, Timestamp) {
    let query = parse_in(zone, &format!("since:{value} until:{value}")).unwrap();
    match (&query.terms[0].any[0], &query.terms[1].any[0]) {
        (Test::Since(first), Test::Until(last)) => (*first, *last),
        other => panic!("{other:?}"),
    }
}

#[test]
fn reads_a_query_with_every_form() {
    let text =
        r#"status:failed,cancelled agent:"refund desk" since:7d until:2026-03-10 duration:>30s -tool:search fee"#;
    assert_eq!(
        tests(text),
        [
            vec![Test::Status(Status::Failed), Test::Status(Status::Cancelled)],
            vec![Test::Named(Field::Agent, "refund desk".into())],
            vec![Test::Since(at("2026-03-05T12:00:00Z"))],
            vec![Test::Until(at("2026-03-10T23:59:59.999999Z"))],
            vec![Test::Measure(Field::Duration, Comparison::Greater, 30_000.0)],
            vec![Test::Named(Field::Tool, "search".into())],
            vec![words("fee")],
        ]
    );
    let negated: Vec<_> = terms(text).into_iter().filter(|term| term.negated).map(|term| term.field).collect();
    assert_eq!(negated, [Some(Field::Tool)]);
}

#[test]
fn fields_and_vocabularies_ignore_case() {
    assert_eq!(
        tests("STATUS:Awaiting-Approval Has:WARNING visibility:None,MIXED fingerprint:3F9A12"),
        [
            vec![Test::Status(Status::AwaitingApproval)],
            vec![Test::Has(Has::Warning)],
            vec![Test::Visibility(None), Test::Visibility(Some(Visibility::Mixed))],
            vec![Test::Fingerprint("3f9a12".into())],
        ]
    );
}

#[test]
fn measures_have_units_and_exact_values() {
    for (text, field, comparison, amount) in [
        ("duration:<=250ms", Field::Duration, Comparison::AtMost, 250.0),
        ("duration:1.1s", Field::Duration, Comparison::Equal, 1100.0),
        ("duration:>1m30s", Field::Duration, Comparison::Greater, 90_000.0),
        ("duration:<2H", Field::Duration, Comparison::Less, 7_200_000.0),
        ("duration:=1d", Field::Duration, Comparison::Equal, 86_400_000.0),
        ("duration:>0", Field::Duration, Comparison::Greater, 0.0),
        ("tokens:>=1.1k", Field::Tokens, Comparison::AtLeast, 1100.0),
        ("tokens:>2M", Field::Tokens, Comparison::Greater, 2e6),
        ("cost:<0.5", Field::Cost, Comparison::Less, 0.5),
        ("cost:>$.25", Field::Cost, Comparison::Greater, 0.25),
    ] {
        assert_eq!(tests(text), [[Test::Measure(field, comparison, amount)]], "{text}");
    }
}

#[test]
fn a_date_is_a_whole_day_in_the_zone() {
    for (zone, day, first, next) in [
        (Tz::Pacific__Auckland, "2026-03-10", "2026-03-09T11:00:00Z", "2026-03-10T11:00:00Z"),
        (Tz::Pacific__Auckland, "today", "2026-03-12T11:00:00Z", "2026-03-13T11:00:00Z"),
        (Tz::UTC, "Yesterday", "2026-03-11T00:00:00Z", "2026-03-12T00:00:00Z"),
        // Midnight is skipped; midnight comes twice; the whole day is skipped.
        (Tz::America__Sao_Paulo, "2018-11-04", "2018-11-04T03:00:00Z", "2018-11-05T02:00:00Z"),
        (Tz::America__Havana, "2023-11-05", "2023-11-05T04:00:00Z", "2023-11-06T05:00:00Z"),
        (Tz::Pacific__Apia, "2011-12-30", "2011-12-30T10:00:00Z", "2011-12-30T10:00:00Z"),
    ] {
        assert_eq!(period(zone, day), (at(first), at(next).plus(TimeDelta::microseconds(-1))), "{zone} {day}");
    }
}

#[test]
fn a_time_without_an_offset_is_in_the_zone() {
    for (value, first, last) in [
        ("2026-03-10T09:30:00.5Z", "2026-03-10T09:30:00.5Z", "2026-03-10T09:30:00.5Z"),
        ("2026-03-10T09:30-05:00", "2026-03-10T14:30:00Z", "2026-03-10T14:30:00Z"),
        ("\"2026-03-10 09:30\"", "2026-03-10T08:30:00Z", "2026-03-10T08:30:00Z"),
        ("2026-03-29T02:30", "2026-03-29T01:00:00Z", "2026-03-29T01:00:00Z"),
        ("2026-10-25T02:30", "2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"),
        ("15m", "2026-03-12T11:45:00Z", "2026-03-12T11:45:00Z"),
        ("99999999999999999999d", "0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z"),
    ] {
        assert_eq!(period(Tz::Europe__Berlin, value), (at(first), at(last)), "{value}");
    }
}

#[test]
fn a_misspelling_gets_its_position_and_a_suggestion() {
    for (text, start, end, suggestion) in [
        ("退款 stauts:failed", 3, 9, "status"),
        ("-agnet:\"refund desk\"", 1, 6, "agent"),
        ("env:production", 0, 3, "environment"),
        ("status:running,faild", 15, 20, "failed"),
        ("status:error", 7, 12, "failed"),
        ("visibility:raw", 11, 14, "raw_access"),
        ("duration:>30", 9, 12, ">30s"),
        ("since:7", 6, 7, "7d"),
    ] {
        let error = fault(text);
        assert_eq!((error.start, error.end, error.suggestion.as_deref()), (start, end, Some(suggestion)), "{text}");
        assert!(error.message.contains(&format!("position {}.", start + 1)), "{error}");
        assert!(error.message.contains(suggestion), "{error}");
    }
}

#[test]
fn a_bad_value_is_refused_with_what_was_expected() {
    for (text, advice) in [
        ("status: failed", "one of queued"),
        ("since:2026-02-30", "a date"),
        ("until:10-03-26", "a date"),
        ("cost:nan", "a number"),
        ("tokens:>1,000", "A comma means"),
        ("fingerprint:3f9", "hex digits"),
        (&"word ".repeat(201), "at most 200"),
    ] {
        assert!(fault(text).message.contains(advice), "{text}");
    }
}

#[test]
fn text_with_a_colon_is_text() {
    for text in ["https://example.com/a?b=1,c", "model://x", "12:30", "note:late", "host:8080", r"C:\new", "1,000"] {
        assert_eq!(tests(text), [[words(text)]]);
    }
    assert_eq!(tests("Error: timeout"), [[words("Error:")], [words("timeout")]]);
    assert_eq!(tests("\"stauts:failed\""), [[words("stauts:failed")]]);
}

#[test]
fn phrases_have_escapes_and_alternatives() {
    assert_eq!(tests(r#""say \"no\" \\ C:\new""#), [[words(r#"say "no" \ C:\new"#)]]);
    assert_eq!(tests("refund,“late fee”"), [[words("refund"), words("late fee")]]);
}

#[test]
fn a_half_typed_query_is_read_as_far_as_it_goes() {
    assert_eq!(tests("agent:\"refund de"), [[Test::Named(Field::Agent, "refund de".into())]]);
    assert_eq!(tests("status:failed,"), [[Test::Status(Status::Failed)]]);
    for nothing in ["", " - ", "\"", "\"\"", "agent:\""] {
        assert_eq!(terms(nothing), [], "{nothing}");
    }
}

#[test]
fn filter_controls_leave_the_rest_as_typed() {
    let values = ["a b".to_owned(), "c".to_owned()];
    for (text, set, cleared) in [
        ("", "agent:\"a b\",c", ""),
        ("x  AGENT:old -agent:no agent:\"y z\"  Y", "x  agent:\"a b\",c -agent:no  Y", "x -agent:no  Y"),
        ("error: agent:old", "error: agent:\"a b\",c", "error: "),
        ("stauts:failed", "stauts:failed agent:\"a b\",c", "stauts:failed"),
        ("x \"still typ", "x agent:\"a b\",c \"still typ", "x \"still typ"),
    ] {
        assert_eq!(with_values(text, Field::Agent, &values), set);
        assert_eq!(with_values(text, Field::Agent, &[]), cleared);
    }
}

/// Text that is dense in the language's own signs.
fn awkward() -> impl Strategy<Value = String> {
    let signs =
        ["\"", "“", "”", "\\", ",", ":", "-", " ", "\n", "//", ">", "1", "d", "é", "退", "error:", "2026-03-10"];
    let field = select(Field::ALL).prop_map(|field| format!(" {field}:"));
    let piece = prop_oneof![6 => select(signs.to_vec()).prop_map(String::from), 1 => field, 1 => "\\PC{1,3}"];
    prop::collection::vec(piece, 0..10).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_parses_or_has_a_fault_inside_it(text in awkward()) {
        match parse_in(Tz::UTC, &text) {
            Ok(query) => prop_assert!(query.terms.iter().all(|term| term.any.len() == term.values.len().max(1))),
            Err(error) => prop_assert!(error.start < error.end && error.end as usize <= text.chars().count()),
        }
    }

    #[test]
    fn any_quoted_value_parses_back(value in awkward()) {
        prop_assert_eq!(tests(&format!("tool:{}", quoted(&value))), [[Test::Named(Field::Tool, value.clone())]]);
        if !value.is_empty() {
            prop_assert_eq!(tests(&quoted(&value)), [[words(&value)]]);
        }
    }

    #[test]
    fn setting_a_field_changes_no_other_term(text in awkward(), values in prop::collection::vec(awkward(), 0..3)) {
        let edited = with_values(&text, Field::Agent, &values);
        prop_assert_eq!(&with_values(&edited, Field::Agent, &values), &edited);
        if let Ok(before) = parse_in(Tz::UTC, &text) {
            let is_set = |term: &Term| term.field == Some(Field::Agent) && !term.negated;
            let (set, others): (Vec<_>, Vec<_>) = terms(&edited).into_iter().partition(is_set);
            prop_assert_eq!(set.into_iter().flat_map(|term| term.values).collect::<Vec<_>>(), values);
            prop_assert_eq!(others, before.terms.into_iter().filter(|term| !is_set(term)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_day_holds_exactly_the_moments_with_its_date(zone in select(&TZ_VARIANTS[..]), days in 0..6000_i64) {
        let day = NaiveDate::from_ymd_opt(2012, 1, 1).unwrap() + TimeDelta::days(days);
        let (first, last) = period(zone, &day.to_string());
        let date = |time: Timestamp, micros| {
            time.plus(TimeDelta::microseconds(micros)).utc().with_timezone(&zone).date_naive()
        };
        prop_assert_eq!((date(first, 0), date(last, 0)), (day, day));
        prop_assert!(date(first, -1) < day && date(last, 1) > day);
    }
}
