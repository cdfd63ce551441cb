use serde_json::{Value, json};
use watchdesk_formats::times::{BadTime, read};

#[test]
fn common_spellings_give_the_same_moment() {
    #[rustfmt::skip]
    let texts = [
        "2026-03-20T09:00:00Z", "2026-03-20t09:00:00z", " 2026-03-20 09:00:00 ", "2026-03-20T09:00", "2026-03-20T09:00Z",
        "2026-03-20T10:00:00+0100", "2026-03-20 10:00:00+01", "2026-03-20 03:30:00 -05:30", "2026-03-20 09:00:00 UTC",
        "2026-03-20 10:00:00 +0100 CET", "2026-03-20T10:00+01:00[Europe/Zurich]", "2026-03-20T09:00:00,000Z",
        "Fri, 20 Mar 2026 09:00:00 GMT", "Fri, 20 Mar 2026 04:00:00 EST", "Fri Mar 20 2026 10:00:00 GMT+0100 (CET)",
        "March 20, 2026 9:00 AM", "20 March 2026 09:00", "2026/3/20 9:00:00", "20.03.2026 09:00", "20/03/2026 09:00",
        "3/20/2026, 9:00:00 AM", "20260320T090000Z", "20260320090000", "1773997200", "1773997200000", "1773997200000000",
        "1773997200000000000", "1773997200.0", "1.7739972e9",
    ];
    for text in texts {
        let number = serde_json::from_str::<Value>(text).ok();
        for value in number.into_iter().chain([json!(text)]) {
            assert_eq!(read(&value).map(|time| time.to_string()), Ok("2026-03-20T09:00:00Z".into()), "{value}");
        }
    }
}

#[test]
fn fractions_are_exact_and_a_date_is_its_midnight() {
    for text in ["1773997200.123456", "1773997200123.456", "1773997200123456789", "2026-03-20 09:00:00.123456"] {
        assert_eq!(read(&json!(text)).unwrap().micros(), 1_773_997_200_123_456, "{text}");
    }
    assert_eq!(read(&json!("2026-03-20")).unwrap().to_string(), "2026-03-20T00:00:00Z");
}

#[test]
fn nothing_is_guessed() {
    assert_eq!(read(&json!("01/02/2026 09:00")), Err(BadTime::Ambiguous));
    for text in ["yesterday", "2026-02-30", "10-03-26", "2026-03-20 09:00 IST", "2026-03-20 25:00", "1e400", "NaN", "é"]
    {
        assert_eq!(read(&json!(text)), Err(BadTime::Unreadable), "{text}");
    }
}
