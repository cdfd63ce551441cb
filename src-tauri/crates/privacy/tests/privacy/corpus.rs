//! Measures the detectors on the labelled corpus, and holds the documentation to the result.

use std::ops::Range;
use std::path::Path;

use watchdesk_privacy::detect::{DETECTORS, find};

type Span = (String, Range<usize>);

struct Sample {
    text: String,
    labelled: Vec<Span>,
    found: Vec<Span>,
}

fn read(path: &str) -> String {
    let root = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../..");
    std::fs::read_to_string(root.join(path)).unwrap()
}

fn sample(line: &str) -> Sample {
    let line = line.replace('⏎', "\n");
    let mut pieces = line.split('⟦');
    let (mut text, mut labelled) = (pieces.next().unwrap().to_owned(), Vec::new());
    for piece in pieces {
        let (kind, rest) = piece.split_once('|').unwrap();
        let (value, after) = rest.split_once('⟧').unwrap();
        assert!(DETECTORS.iter().any(|detector| detector.name == kind), "no detector is called {kind}");
        labelled.push((kind.to_owned(), text.len()..text.len() + value.len()));
        text.extend([value, after]);
    }
    let found = find(&text).into_iter().map(|hit| (hit.kind, hit.range)).collect();
    Sample { text, labelled, found }
}

fn row(name: &str, samples: &[Sample], counts: impl Fn(&&Span) -> bool) -> String {
    let (mut labelled, mut found, mut right, mut hidden) = (0, 0, 0, 0);
    for sample in samples {
        found += sample.found.iter().filter(&counts).count();
        for span @ (_, range) in sample.labelled.iter().filter(&counts) {
            labelled += 1;
            right += usize::from(sample.found.contains(span));
            hidden += usize::from(sample.found.iter().any(|(_, hit)| hit.start <= range.start && range.end <= hit.end));
        }
    }
    let share = |part: usize, whole: usize| format!("{:.0}%", 100.0 * part as f64 / whole as f64);
    let (precision, recall) = (share(right, found), share(right, labelled));
    format!("| {name} | {labelled} | {found} | {right} | {precision} | {recall} | {hidden} |\n")
}

#[test]
fn the_documentation_states_the_measured_precision_and_recall() {
    let corpus = read("tests/fixtures/detector-corpus.txt");
    let samples: Vec<_> =
        corpus.lines().filter(|line| !line.is_empty() && !line.starts_with("## ")).map(sample).collect();
    for Sample { text, labelled, found } in samples.iter().filter(|sample| sample.labelled != sample.found) {
        let shown =
            |spans: &[Span]| spans.iter().map(|(kind, at)| format!("{kind} {}", &text[at.clone()])).collect::<Vec<_>>();
        println!("{text:?}\n    labelled {:?}, found {:?}", shown(labelled), shown(found));
    }

    let each = DETECTORS.iter().map(|one| row(&format!("`{}`", one.name), &samples, |(kind, _)| kind == one.name));
    let table: String = each.chain([row("all", &samples, |_| true)]).collect();
    let negatives = samples.iter().filter(|sample| sample.labelled.is_empty()).count();
    let size = format!("{} texts, of which {negatives} are hard negatives", samples.len());

    let page = read("docs/security.md").replace("\r\n", "\n");
    assert!(page.contains(&table) && page.contains(&size), "docs/security.md should state {size}, and:\n{table}");
}
