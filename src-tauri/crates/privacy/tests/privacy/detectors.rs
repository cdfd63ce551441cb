use watchdesk_privacy::detect::{DETECTORS, find, redact};

use crate::support::fingerprint_key;

#[test]
fn each_detector_finds_its_sample() {
    for detector in DETECTORS {
        let kinds: Vec<_> = find(detector.sample).into_iter().map(|hit| hit.kind).collect();
        assert_eq!(kinds, [detector.name]);
    }
}

#[test]
fn only_the_value_is_masked() {
    for (text, wanted) in [
        ("Write to <o'neil+x@mail.example.co.uk>.", "Write to <[masked:email]>."),
        ("请联系bob@example.com谢谢", "请联系[masked:email]谢谢"),
        ("{'to': 'zoë@example.com'}", "{'to': '[masked:email]'}"),
        ("Paid 20 4111-1111-1111-1111 12 28", "Paid 20 [masked:card] 12 28"),
        ("amex 3782 822463 10005, visa 4111111111111111.", "amex [masked:card], visa [masked:card]."),
        ("to DE89 3704 0044 0532 0130 00 TODAY", "to [masked:iban] TODAY"),
        ("call +1 (415) 555-0123 or +41445550123.", "call [masked:phone] or [masked:phone]."),
        ("redis://:hunter2@cache.example.com:6379/0", "redis://:[masked:url_credentials]@cache.example.com:6379/0"),
        ("Authorization: Basic dXNlcjpwYXNzd29yZA==", "Authorization: Basic [masked:credential]"),
        ("GET /v1?api_key=abc123def&page=2", "GET /v1?api_key=[masked:credential]&page=2"),
        ("{\"password\": \"two words\", \"n\": 1}", "{\"password\": \"[masked:credential]\", \"n\": 1}"),
        ("{\"credentials\": {\"a\": \"b\"}}", "{\"credentials\": [masked:credential]}"),
        ("My password is hunter22, thanks", "My password is [masked:credential], thanks"),
        (
            "login --password Harbor12345 --api-key k-1",
            "login --password [masked:credential] --api-key [masked:credential]",
        ),
        ("<dbPassword>two words</dbPassword>", "<dbPassword>[masked:credential]</dbPassword>"),
        ("https://0a1b2c3d4e5f6a7b@git.example.com/a", "https://[masked:url_credentials]@git.example.com/a"),
        ("API key: 9f8e7d6c5b4a", "API key: [masked:credential]"),
    ] {
        assert_eq!(redact(text), wanted);
    }
}

#[test]
fn values_are_found_through_json_and_url_escapes() {
    for (text, wanted, value) in [
        (r"to:\nbob@example.com", r"to:\n[masked:email]", "bob@example.com"),
        (r"z\u00f6e\u0040example.com", "[masked:email]", "zöe@example.com"),
        ("?q=for%20bob%40example.com", "?q=for%20[masked:email]", "bob@example.com"),
        ("?q=for%20bob@example.com", "?q=for%20[masked:email]", "bob@example.com"),
        (r"\n4111 1111 1111 1111", r"\n[masked:card]", "4111 1111 1111 1111"),
        (
            r#"{\\\"password\\\": \\\"open sesame\\\"}"#,
            r#"{\\\"password\\\": \\\"[masked:credential]\\\"}"#,
            "open sesame",
        ),
        ("password=ab1%26cd", "password=[masked:credential]", "ab1%26cd"),
    ] {
        assert_eq!((redact(text).as_str(), find(text)[0].value.as_str()), (wanted, value));
    }
}

#[test]
fn ids_times_counts_and_code_are_spared() {
    for text in [
        "123e4567-e89b-12d3-a456-426614174000",
        "a4a0c34addb7ab2556f0e0bb46fac4a5",
        "1773133204000 1773133204000000006 2026-03-10T10:15:02+01:00",
        "\"order_id\": 4111111111111111",
        "0.4111111111111111 1e+100000000 +1234567.89",
        "4111 1111 1111 1112 DE89370400440532013001",
        "max_tokens=1024, \"input_tokens\": 910, next_page_token=abcdef0123456789",
        "react@18.2.0 logo@2x.png task-management-overview-document",
        "client = OpenAI(api_key=api_key, password=self.password)",
        "login --password --verbose, or db://user:<password>@localhost",
        "Invalid token: expired. Password: required. The bearer certificates",
        "{\"password\": {\"type\": \"string\"}, \"api_key\": null, \"token\": \"Hello\"}",
        "data:image/png;base64,AAAA+41445550123/AKIAABCDEFGHIJKLMNOP",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn fingerprints_ignore_an_address_s_case_and_a_number_s_spacing() {
    let same = |a, b| fingerprint_key().fingerprint(a) == fingerprint_key().fingerprint(b);
    assert!(same("Bob@Example.com", "bob@example.com"));
    assert!(same("4111 1111 1111 1111", "4111-1111-1111-1111"));
    assert!(same("de89 3704 0044 0532 0130 00", "DE89370400440532013000"));
    assert!(same("+1 (415) 555-0123", "+14155550123"));
    assert!(!same("Hunter2", "hunter2"));
    assert!(!same("12345.678", "12345678"));
}
