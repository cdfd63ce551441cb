//! An analyst that sends out readers in parallel. Its runs are the long and costly ones.

use serde_json::json;
use watchdesk_model::Risk;
use watchdesk_model::StepKind::{Agent, Phase, Retrieval};

use super::PRODUCTS;
use crate::run::{LARGE, Outcome, Run, SMALL, text};

const SYSTEM: &str = "You are a product analyst. Split the question, have each part read, then write a brief that \
    gives its evidence and ends in one recommendation.";
const TOO_LONG: &str = "context_length_exceeded: the prompt has 214,380 tokens and the model takes 200,000.";

/// Where a reader looks, and what it finds.
const LEADS: [(&str, &str); 4] = [
    ("Reviews", "Praised for its weight; one in six mentions unclear instructions"),
    ("Returns", "Most returns are unused and cite a mismatch with the photos"),
    ("Competitors", "Two rivals cut their prices by about 10% this quarter"),
    ("Support chats", "Questions before purchase are mostly about size and care"),
];

pub fn brief(run: &mut Run) -> Outcome {
    run.agent("insights", "Product analyst", "researcher", "5", "manual");
    let (product, _) = run.pick(&PRODUCTS);
    let opening = run.pick(&["Why are returns up for the", "What holds back sales of the", "Should we reprice the"]);
    let (question, leads) = (format!("{opening} {product}?"), &LEADS[..run.rng.usize(2..=LEADS.len())]);
    run.doc.subject = Some(question.clone());
    run.doc.input = Some(json!({"question": question, "period": "last 90 days"}));
    run.doc.memory = Some(json!({"used": {"house_style": "One page. Evidence first, one recommendation."}}));
    run.prompt(LARGE, SYSTEM, &question);
    run.plan("Split the question", &format!("I'll have {} sources read side by side.", leads.len()), &[])?;

    run.group(Phase, "Read", |run| {
        run.at_once(leads, |run, (place, finding)| {
            run.group(Agent, &format!("Reader: {place}"), |run| {
                run.prompt(SMALL, "Read the documents and report the one thing that matters.", &question);
                let (search, documents) = (json!({"product": product, "in": place}), run.rng.u64(12..140));
                run.record(Retrieval, "Search archive", 900..6000, search.clone(), json!({"documents": documents}));
                if run.chance(15) {
                    run.stumble("run_report", Risk::Low, &search, "429 Too Many Requests: try again in 1 s");
                }
                run.tool("run_report", Risk::Low, &search, Ok(json!({"rows": documents * 9})))?;
                run.context_tokens = documents * 310;
                run.model_call("Take notes", Ok(vec![text(&format!("{finding}."))]))
            })
        })
    })?;

    let rows: String = leads.iter().map(|(place, finding)| format!("| {place} | {finding} |\n")).collect();
    run.prompt(LARGE, SYSTEM, &format!("{question}\n\nThe readers' notes:\n\n{rows}"));
    run.context_tokens = run.rng.u64(20_000..90_000);
    if run.chance(12) {
        return run.model_call("Write brief", Err(TOO_LONG.into()));
    }
    run.doc.output = Some(json!({"sources": leads.len(), "recommendation": "rewrite_product_page"}));
    let brief = format!(
        "## {product}\n\nThe product is sound. Its page sets the wrong expectations.\n\n\
         | Source | Finding |\n| --- | --- |\n{rows}\n\
         **Recommendation:** reshoot the photos and add a short guide before touching the price."
    );
    run.conclude("Write brief", &brief)
}
