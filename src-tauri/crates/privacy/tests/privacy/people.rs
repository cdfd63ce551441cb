use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use watchdesk_privacy::detect::people::{is_family_name, is_given_name, is_ordinary_word, looks_like_name};
use watchdesk_privacy::detect::{find, is_harmless_name, redact, redact_name};

fn marked(text: &str) -> String {
    let mut marked = text.to_owned();
    for hit in find(text).into_iter().rev() {
        let (open, close) = match hit.kind.as_str() {
            "person" => ('⟦', '⟧'),
            "address" => ('⟪', '⟫'),
            _ => continue,
        };
        marked.insert(hit.range.end, close);
        marked.insert(hit.range.start, open);
    }
    marked
}

fn cases() -> impl Iterator<Item = String> {
    let lines = include_str!("people.txt").lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
    lines.map(|line| line.replace('⏎', "\n"))
}

fn plain(case: &str) -> String {
    case.replace(['⟦', '⟧', '⟪', '⟫'], "")
}

#[test]
fn names_and_addresses_are_found_and_nothing_else() {
    let wrong: Vec<_> = cases().map(|case| (marked(&plain(&case)), case)).filter(|(got, case)| got != case).collect();
    assert!(wrong.is_empty(), "found, then wanted: {wrong:#?}");
}

#[test]
fn they_are_found_through_escapes() {
    assert_eq!(redact(r"Thanks,\nZo\u00eb M\u00fcller"), r"Thanks,\n[masked:person]");
    assert_eq!(redact(r"Ship to:\n12 Mill Road\nLeeds LS1 4AB\n\nBye"), r"Ship to:\n[masked:address]\n\nBye");
}

#[test]
fn the_lists_ignore_case_and_accents() {
    assert!(["Zoë", "zoe\u{308}", "ŁUKASZ", "lukasz", "Jean-Luc"].into_iter().all(is_given_name));
    assert!(["Müller", "muller", "O'Brien", "Nguyễn"].into_iter().all(is_family_name));
    assert!(["will", "May", "brown", "van", "Claude", "Rechnung"].into_iter().all(is_ordinary_word));
    assert!(!["Maria", "Keller", "Okafor", "smith"].into_iter().any(is_ordinary_word));
    assert!(!is_given_name("invoice") && !is_family_name(""));
}

#[test]
fn a_value_looks_like_a_name_only_as_a_whole() {
    for name in ["Maria", "Will Brown", "Okafor, Chidi", "Dr. Vrabtchev", "JOHN SMITH", "anna de vries"] {
        assert!(looks_like_name(name), "{name}");
    }
    for thing in ["", "Research Agent", "Claude", "get_weather", "Blue Widget", "maria.txt", "Keller GmbH", "Paris"] {
        assert!(!looks_like_name(thing), "{thing}");
    }
}

#[test]
fn an_account_may_have_its_owner_s_name() {
    assert!(is_harmless_name("Maria Keller") && !is_harmless_name("maria@example.com"));
    assert_eq!(["Maria Keller", "maria@example.com"].map(redact_name), ["Maria Keller", "[masked:email]"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_jumble_of_the_cases_gives_hits_inside_the_text(picks in prop::collection::vec(any::<prop::sample::Index>(), 0..12)) {
        let pieces: Vec<_> = include_str!("people.txt").split_inclusive([' ', '-', '\n']).collect();
        let text = plain(&picks.iter().map(|pick| *pick.get(&pieces)).collect::<String>());
        for hit in find(&text) {
            prop_assert!(text.get(hit.range).is_some_and(|value| !value.is_empty()));
        }
    }
}
