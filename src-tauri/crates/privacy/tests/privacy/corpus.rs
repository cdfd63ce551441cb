//! Runs the detectors on a small corpus of awkward cases. Personal data has a larger measure in `benchmarks`.

use std::ops::Range;
use std::path::Path;

use watchdesk_model::Class;
use watchdesk_privacy::detect::{DETECTORS, find};

type Span = (String, Range<usize>);

struct Sample {
    text: String,
    labelled: Vec<Span>,
    found: Vec<Span>,
}

impl Sample {
    fn hides(&self, range: &Range<usize>) -> bool {
        self.found.iter().any(|(_, hit)| hit.start <= range.start && range.end <= hit.end)
    }
}

fn is_secret(kind: &str) -> bool {
    DETECTORS.iter().any(|detector| detector.name == kind && detector.class == Class::Secret)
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
            hidden += usize::from(sample.hides(range));
        }
    }
    let share = |part: usize, whole: usize| format!("{:.0}%", 100.0 * part as f64 / whole as f64);
    let (precision, recall) = (share(right, found), share(right, labelled));
    format!("| {name} | {labelled} | {found} | {right} | {precision} | {recall} | {hidden} |\n")
}

fn samples() -> Vec<Sample> {
    let corpus = read("tests/fixtures/detector-corpus.txt");
    corpus.lines().filter(|line| !line.is_empty() && !line.starts_with("## ")).map(sample).collect()
}

#[test]
fn awkwardly_written_personal_data_stays_hidden() {
    let samples = samples();
    for (kind, least) in [("email", 29), ("iban", 18), ("card", 21), ("phone", 17)] {
        let labelled = samples.iter().flat_map(|sample| sample.labelled.iter().map(move |span| (sample, span)));
        let hidden = labelled.filter(|(sample, (label, range))| label == kind && sample.hides(range)).count();
        assert!(hidden >= least, "only {hidden} values of the kind {kind} are hidden");
    }
}

#[test]
fn the_documentation_states_the_measured_precision_and_recall_for_secrets() {
    let samples = samples();
    for Sample { text, labelled, found } in samples.iter().filter(|sample| sample.labelled != sample.found) {
        let shown =
            |spans: &[Span]| spans.iter().map(|(kind, at)| format!("{kind} {}", &text[at.clone()])).collect::<Vec<_>>();
        println!("{text:?}\n    labelled {:?}, found {:?}", shown(labelled), shown(found));
    }

    let secrets = DETECTORS.iter().filter(|one| is_secret(one.name));
    let each = secrets.map(|one| row(&format!("`{}`", one.name), &samples, |(kind, _)| kind == one.name));
    let table: String = each.chain([row("all", &samples, |(kind, _)| is_secret(kind))]).collect();
    let negatives = samples.iter().filter(|sample| sample.labelled.is_empty()).count();
    let size = format!("{} texts, of which {negatives} are hard negatives", samples.len());

    let page = read("docs/security.md").replace("\r\n", "\n");
    assert!(page.contains(&table) && page.contains(&size), "docs/security.md should state {size}, and:\n{table}");
}
