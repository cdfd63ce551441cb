use watchdesk_privacy::detect::{DETECTORS, VENDORS, find, redact};

use crate::support::{assert_masks, fingerprint_key};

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
        ("to NL9012341234567890 today", "to [masked:iban] today"),
        ("to DE89 3704 0044 0532 0130 00 TODAY", "to [masked:iban] TODAY"),
        ("to pk36scbl0000001123456702, or HN88 CABF 0000 0000 0002 5000 5469", "to [masked:iban], or [masked:iban]"),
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
fn each_vendor_s_key_is_found() {
    for vendor in VENDORS {
        for key in vendor.samples() {
            assert_eq!(redact(&format!("Try {key}.")), "Try [masked:api_key].", "{}", vendor.name);
        }
    }
}

#[test]
fn a_random_token_is_a_key_where_a_prefix_or_its_sentence_says_so() {
    let texts = [
        "The key for the weather service is ⟦api_key|TOKEN⟧, keep it safe.",
        "Here is the new access token:\n⟦api_key|TOKEN⟧",
        "Use ⟦api_key|TOKEN⟧ as your API key",
        "Try ⟦api_key|acme_live_TOKEN⟧",
        "The key change is in commit TOKEN, and the cache key is TOKEN.",
        "Invalid token in call_TOKEN from hf_hub_download_timeout_10",
    ];
    for token in ["q7Zp2LxV9mKd4RtB8wNc3HyF", "9f2c7a41d0be4c55a3e8617b2d90fa3c"] {
        texts.iter().for_each(|text| assert_masks(&[&text.replace("TOKEN", token)]));
    }
}

#[test]
fn a_url_s_password_is_masked_whatever_it_holds() {
    assert_masks(&[
        "postgres://app@srv:⟦url_credentials|Tr0ubdor99⟧@db.example.com/orders",
        "postgres://app:⟦url_credentials|Tr0ub@dor/99x⟧@host",
        "mysql://corp/app:⟦url_credentials|12/a#b?c:d⟧@db.example.com:3306/x?owner=⟦email|ann@example.com⟧",
        "smtp://⟦email|ann@example.com⟧:⟦url_credentials|p@ss⟧@mail.example.com",
        "git+https://ci:⟦url_credentials|s3cret⟧@example.com/shop/stock@main",
        "redis://:⟦url_credentials|one⟧@a:6379,redis://:⟦url_credentials|two⟧@b:6379",
        "app:⟦url_credentials|s3cret⟧@tcp(db:3306)/orders",
        "http://localhost:8080/users/⟦email|ann@example.com⟧ https://example.com/a:b@c",
    ]);
}

#[test]
fn an_address_is_found_in_any_script_and_a_remote_is_none() {
    assert_masks(&[
        r"CORP\⟦email|frank@example.com⟧ and CORP\⟦email|nancy@example.com⟧",
        r#"{"user": "corp\\⟦email|tom@example.com⟧", "note": "USA\n⟦email|bob@example.com⟧"}"#,
        "⟦email|nguyễn@ví-dụ.vn⟧, ⟦email|用户@例子.公司⟧, ⟦email|संपर्क@उदाहरण.भारत⟧, ⟦email|jo[at]example[dot]org⟧",
        "git clone git@code.example.com:shop/stock.git, origin ssh://git@code.example.com/shop/stock.git",
        "ssh -p 22 deploy@build.example.com uptime; scp a.txt deploy@build.example.com:logs",
        "If ssh fails write to ⟦email|ann@example.com⟧:she knows",
    ]);
}

#[test]
fn base64_gets_no_masks_and_hides_nothing() {
    let data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ".repeat(3);
    let key = VENDORS.iter().find(|vendor| vendor.name == "AWS").unwrap().samples().next().unwrap();
    assert_masks(&[
        &format!("{data}/+41445550123/NO9386011117947/12345678Z+{data}"),
        &format!("{data}_hf_{data}-sk-{data}{data}{data}"),
        &format!("{data}/⟦api_key|{key}⟧/{data} ⟦phone|+41445550123⟧ {data}"),
        &format!("password=⟦credential|{data}⟧"),
        &format!("{}⟦card|4111111111111111⟧+today", "PLEASE+PAY+WITH+".repeat(9)),
    ]);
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
fn random_ids_are_spared_whatever_checks_their_digits_pass() {
    let passing = [
        "01a2cb92-91dd-751e-be55-a3d6d0f9b974",
        "990C9926-A3C4-4A01-BE80-39837599F0F2",
        "f02809db-521b-48f4-bf05-590678254954",
        "9ac606ac-ecaa-4273-be8d-4f887c621494",
        "tools:ff08060a-6248-4199-9698-a52f0b2f57a0",
        "lc_run--c70b5aba-32dd-7d35-aeed-e601a882ede5-0",
        "chatcmpl-Eg31px4v7Ok5JZbMlRu3ovJE4frNN",
        "pCF-DYF98PD0eU0Y9b6x3",
        "48190260a298",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let random =
        (0..30_000).map(|_| uuid::Builder::from_random_bytes(rng.u128(..).to_le_bytes()).into_uuid().to_string());
    for id in passing.map(String::from).into_iter().chain(random) {
        for text in [format!("Looked at {id} today."), id] {
            assert_eq!(redact(&text), text);
        }
    }
    assert_masks(&[
        "api_key=⟦credential|f02809db-521b-48f4-bf05-590678254954⟧",
        "⟦email|f02809db-521b-48f4-bf05-590678254954@example.com⟧",
        "f02809db-521b-48f4-bf05-a52f0b2f57a0 ⟦card|4111111111111111⟧",
    ]);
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
