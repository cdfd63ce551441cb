use watchdesk_privacy::Likeness::{Abroad, Same, Similar};
use watchdesk_privacy::{Likeness, Sought};

#[track_caller]
fn assert_all(sought: &str, texts: &[&str], expected: Option<Likeness>) {
    for text in texts {
        assert_eq!(Sought::new(sought).unwrap().in_clear(text), expected, "{sought} in {text}");
    }
}

#[test]
fn a_name_is_the_same_in_any_case_form_and_spacing() {
    let spellings = ["Zoë Lee", "ZOË LEE", "zoe\u{308} lee", "Zoë\u{a0} Lee", "Ｚｏë Ｌｅｅ"];
    spellings.iter().for_each(|sought| assert_all(sought, &spellings, Some(Same)));
    let sentences = [
        "Please call Zoë Lee today.",
        "CALL ZOË LEE TODAY",
        "Mrs Zoë Lee's order",
        "Refund Zoë Lee Today",
        r#"{"to": "Hi,\nZo\u00eb Lee"}"#,
        "/search?q=Zo%C3%AB+Lee",
        "scan_Zoë_Lee.pdf",
        "LEE, Zoë",
    ];
    assert_all("Zoë Lee", &sentences, Some(Same));
    assert_all("Jörg Straße", &["JÖRG STRASSE"], Some(Same));
    assert_all("İpek Yılmaz", &["IPEK YILMAZ", "ipek yılmaz"], Some(Same));
    assert_all("Sean O'Neill", &["sean o’neill"], Some(Same));
}

#[test]
fn a_stranger_s_name_or_address_is_not() {
    assert_all("Zoë Lee", &["Zoë Leeds", "Chloë Lee", "Zoë, Lee and Bo", "Zoë met Lee"], None);
    assert_all(
        "Zoë Lee",
        &["Zoe Lee", "Zoë Lee-Smith", "Anne-Zoë Lee", "ask Zoë Lee Smith", "Ingrid Zoë Lee rang"],
        Some(Similar),
    );
    assert_all("Lee", &["ask Lee"], Some(Similar));
    assert_all("ann@example.com", &["<ANN@example.com>.", "/users/ann%40example.com"], Some(Same));
    assert_all("ann@example.com", &["joann@example.com", "ann@example.community", "ann.example.com"], None);
    assert_all("ann@example.com", &["jo.ann@example.com", "ann@example.com.au"], Some(Similar));
    let sought = Sought::new("Ann Lee").unwrap();
    assert_eq!(sought.in_value("ANN LEE", "person"), Some((Same, true)));
    assert_eq!(sought.in_value("A letter to Ann Lee, unpaid", "value"), Some((Same, false)));
    assert_eq!(sought.in_value("Mary Ann Lee", "value"), Some((Similar, false)));
    assert_eq!(sought.in_value("mary ann lee", "person"), Some((Similar, false)));
}

#[test]
fn a_phone_number_is_the_same_at_home_and_from_abroad() {
    let international = ["+41 44 555 01 23", "0041445550123", "+41 (0)44 555-01-23", "tel:+41.445550123"];
    let national = ["044 555 01 23", "ring 044/555.01.23.", "(044) 5550123"];
    assert_all("+41 44 555 01 23", &[&international[..], &national, &["41445550123"]].concat(), Some(Same));
    assert_all("044 555 01 23", &national, Some(Same));
    assert_all("044 555 01 23", &international, Some(Abroad(41)));
    assert_all("+1 415 555 0123", &["(415) 555-0123", "1-415-555-0123"], Some(Same));
    assert_all("+39 06 5550 1234", &["06 5550 1234"], Some(Same));
    assert_all("612 345 678", &["+34612345678"], Some(Abroad(34)));
    assert_all("+7 912 555 01 23", &["8 (912) 555-01-23"], Some(Same));

    assert_all("+41 44 555 01 23", &["+49 44 555 01 23", "+49 044 555 01 23", "044 555 01 234", "043 555 01 23"], None);
    assert_all("+41 44 555 01 23", &["+49 (0)44 555 01 23", "044 555 01 23 45", "445550123"], Some(Similar));
}

#[test]
fn separators_say_nothing_in_an_id_and_much_in_a_figure() {
    assert_all("4111111111111111", &["4111-1111-1111-1111", "card 4111 1111 1111 1111 12/29"], Some(Same));
    assert_all("AB 12 34 56 C", &["ab123456c"], Some(Same));
    assert_all("756.1234.5678.97", &["7561234567897", "756 1234 5678 97"], Some(Same));
    assert_all("Seeweg 1, 8001 Zürich", &["SEEWEG 1\n8001 ZÜRICH"], Some(Same));
    assert_all("Seeweg 1", &["Seeweg 12", "Seeweg 1a"], None);
    assert_all("12345678", &["12345.678", "123456789"], None);
    assert_all("1.11.1984", &["11.1.1984"], None);
    assert_all("10.1.11.100", &["10.11.1.100"], None);
    assert_all("48213", &["48213"], Some(Similar));
}
