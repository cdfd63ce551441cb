//! Batch jobs on the catalogue, which are what runs, queues or sleeps for hours.

use serde_json::json;
use watchdesk_model::Risk;
use watchdesk_model::StepKind::{Other, Phase};

use super::PRODUCTS;
use crate::run::{Outcome, Run, SMALL, text};

fn begin(run: &mut Run, subject: String, automation: &str) {
    run.agent("insights", "Catalogue editor", "batch", "2", "schedule");
    (run.doc.subject, run.doc.automation, run.doc.headless) = (Some(subject), Some(automation.into()), Some(true));
}

pub fn translate(run: &mut Run) -> Outcome {
    let language = run.pick(&["German", "French", "Swedish", "Japanese"]);
    begin(run, format!("Translate changed product pages into {language}"), "translations");
    let products = &PRODUCTS[..run.rng.usize(3..=PRODUCTS.len())];
    let each = run.setting.long_wait.map_or(500, |wait| wait.num_milliseconds() / products.len() as i64);
    run.doc.input = Some(json!({"language": language, "products": products.len()}));
    for (product, _) in products {
        run.group(Phase, product, |run| {
            let pages = run.rng.u64(2..9);
            run.prompt(
                SMALL,
                "Translate product pages. Keep names and units.",
                &format!("{product}, into {language}."),
            );
            run.context_tokens = pages * 700;
            run.model_call(
                "Translate",
                Ok(vec![text(&format!("Translated {pages} pages and kept the size tables."))]),
            )?;
            run.step(Other, "Render previews", each..each + 900);
            let draft = json!({"product": product, "language": language});
            run.tool("save_draft", Risk::Medium, &draft, Ok(json!({"pages": pages})))
        })?;
    }
    run.doc.conclusion = Some(format!("Saved {language} drafts for **{} products**.", products.len()));
    Ok(())
}

pub fn publish(run: &mut Run) -> Outcome {
    begin(run, "Publish the new prices when the sale opens".into(), "price-changes");
    let sale = json!({"price_list": "weekend-sale"});
    run.doc.input = Some(sale.clone());
    run.tool("check_prices", Risk::Low, &sale, Ok(json!({"products": 212, "below_cost": 0})))?;
    let timer = json!({"kind": "timer", "message": "Waiting for the sale to open."});
    run.wait(Other, "Sleep until the sale", timer, json!({"woken_by": "timer"}));
    run.doc.conclusion = Some("Published new prices for **212 products**.".into());
    run.tool("publish_prices", Risk::High, &sale, Ok(json!({"published": 212})))
}
