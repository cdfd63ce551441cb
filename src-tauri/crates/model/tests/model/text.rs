use watchdesk_model::marked::{self, Mask};
use watchdesk_model::{Class, ExecutionId, Fit, PathPattern, Selection, search};

#[test]
fn dotted_paths_and_pointers_name_the_same_place() {
    for (written, pointer) in [
        ("$.customer.email", "/customer/email"),
        ("items[0].sku", "/items/0/sku"),
        ("$.items[*]['a.b']", "/items/*/a.b"),
        ("$['a/b']", "/a~1b"),
        ("/a~1b/~0", "/a~1b/~0"),
        ("$price", "/$price"),
        ("$", ""),
    ] {
        assert_eq!(PathPattern::parse(written).unwrap().to_string(), pointer);
    }
    assert!(PathPattern::parse("items[0").is_err());
}

#[test]
fn a_protecting_path_selects_all_that_it_may_mean() {
    let exact = [
        ("$..name", "/**/name"),
        ("..['name']", "/**/name"),
        ("**.name", "/**/name"),
        ("//name", "/**/name"),
        ("$.a..b[*]", "/a/**/b/*"),
        ("$..*", "/*"),
        ("/a/**", "/a"),
        ("/a/", "/a"),
        ("@.a[ 'b' ]", "/a/b"),
        (r#".a[]."b.c".[0]"#, "/a/*/b.c/0"),
        (r"$['it\'s \u00e9']", "/it's é"),
        ("#/a%20b", "/a b"),
        ("$.a['x','y,z']", "/a/x /a/y,z"),
        ("a[1:3].b", "/a/1/b /a/2/b"),
        ("/a[*]/b", "/a[*]/b /a/*/b"),
        ("a/b", "/a~1b /a/b"),
    ];
    let wider =
        [("$.a[?(@.b[0] == ']')].c", "/a/*/c"), ("a[-1].c", "/a/*/c"), ("a[2:]", "/a/*"), ("a.b.keys()", "/a/b")];
    for (written, pointers) in exact.into_iter().chain(wider).chain([("a.b[0", "/a/b")]) {
        let Selection { patterns, fit } = Selection::read(written);
        assert_eq!(patterns.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "), pointers, "{written}");
        assert_eq!(fit == Fit::Exact, exact.contains(&(written, pointers)), "{written}");
        assert!(patterns.iter().all(|one| PathPattern::parse(&one.to_string()).as_ref() == Ok(one)), "{written}");
    }
}

#[test]
fn wildcards_match_a_part_of_a_key_or_any_depth() {
    let path = |text: &str| text.split('/').map(str::to_owned).collect::<Vec<_>>();
    let pattern = PathPattern::parse("/a/**/b/*_name").unwrap();
    assert!(pattern.names(&path("a/b/x_name")) && pattern.names(&path("a/b/0/b/b/x_name")));
    assert!(pattern.covers(&path("a/0/b/x_name/0")) && !pattern.names(&path("a/0/b/x_name/0")));
    assert!(!pattern.covers(&path("a/b/0/x_name")) && !pattern.covers(&path("c/b/x_name")));
    let inside: Vec<_> = pattern.inside(&path("a/0/b")).iter().map(ToString::to_string).collect();
    assert_eq!(inside, ["/**/b/*_name", "/*_name"]);
}

#[test]
fn text_that_imitates_a_mark_stays_text() {
    let imitation = Mask::at_source(Class::Secret, "email", "3f9a12").mark();
    let escaped = marked::escape(&imitation);
    assert_eq!(marked::masks(&escaped).count(), 0);
    assert_eq!(marked::render(&escaped), imitation);
}

#[test]
fn a_preview_is_one_line_and_never_cuts_a_mark() {
    let mask = Mask::at_source(Class::Sensitive, "email", "3f9a12");
    for padding in 230..245 {
        let preview =
            marked::preview(&format!("{}\n\n{} and much more text after it", "x".repeat(padding), mask.mark()));
        assert!(preview.ends_with('…') && !preview.contains('\n'));
        assert_eq!(preview.matches(marked::OPEN).count(), marked::masks(&preview).count());
    }
}

#[test]
fn words_ignore_case_and_accents_and_split_unspaced_scripts() {
    assert_eq!(search::spaced("Zürich, GRÖSSE Größe\\nДоставка run_55"), " zurich grosse grosse доставка run 55 ");
    let mut terms = Vec::new();
    search::terms("请退款", |term| terms.push(term.to_owned()));
    assert_eq!(terms, ["请", "退", "请退", "款", "退款"]);
}

#[test]
fn ids_are_the_same_on_every_machine() {
    assert_eq!(ExecutionId::of("import", "run-5512").as_str(), "3dd9c3d75b28ff67");
    assert_eq!(ExecutionId::of_trace("AB"), ExecutionId::of_trace("ab"));
    assert_ne!(ExecutionId::of("a", "bc"), ExecutionId::of("ab", "c"));
}
