//! A chat assistant that answers from the help centre and hands billing over to a colleague.

use serde_json::json;
use watchdesk_model::StepKind::{Agent, Guardrail, Retrieval, Transfer};
use watchdesk_model::{Risk, Treatment};

use super::{Customer, GATEWAY_DOWN, PRODUCTS, euros};
use crate::run::{Outcome, Run, SMALL};

const SYSTEM: &str = "You are the help desk of Northtrail Outfitters. Answer from the help centre only, briefly and in \
    the customer's language. Hand anything about payments to the billing agent.";

/// A question, the article that is found, and the answer.
const TOPICS: [(&str, &str, &str); 10] = [
    (
        "How do I wash the Fjell rain shell?",
        "Caring for waterproofs",
        "Wash it at **30 °C** with a liquid detergent and no softener.\n\n1. Close all zips\n2. Rinse twice\n\
         3. Tumble dry on low for 20 minutes, which revives the water repellency",
    ),
    (
        "Is the Drift bag warm enough for Iceland in June?",
        "Sleeping bag ratings",
        "Yes, on the coast. Its comfort rating is **2 °C**, and June nights there stay around 6 °C. \
         For the highlands, add a liner.",
    ),
    (
        "Can I take the Ember stove on a plane?",
        "Travelling with stoves",
        "The stove, yes, if it is clean and smells of no fuel. **Gas canisters may not fly** in any luggage, \
         so buy them when you land.",
    ),
    (
        "My tent pole snapped. Do you sell spares?",
        "Repairs and spare parts",
        "We do, by the segment, and within two years of purchase they are **free**. Tell me the number printed on \
         the pole and I'll send one.",
    ),
    (
        "Wie lange dauert der Versand nach Österreich?",
        "Delivery times",
        "Nach Österreich dauert es **2 bis 3 Werktage**. Ab 80 EUR ist der Versand kostenlos.",
    ),
    (
        "Les chaussures Scree taillent-elles petit ?",
        "Shoe sizes",
        "Oui, un peu. Prenez **une demi-pointure au-dessus** de votre taille habituelle. L'échange est gratuit.",
    ),
    (
        "テントの保証期間はどのくらいですか？",
        "Warranty",
        "テントの保証期間はご購入から**2年間**です。ポールとファスナーも対象です。",
    ),
    (
        "Which backpack size fits a 47 cm back?",
        "Fitting a backpack",
        "Take the **M**.\n\n| Size | Back length |\n| --- | --- |\n| S | 38 to 44 cm |\n| M | 44 to 50 cm |\n\
         | L | 50 to 56 cm |",
    ),
    (
        "Can I change the address on an order I just placed?",
        "Changing an order",
        "Yes, until it is packed, which usually takes two hours. Open **Orders**, pick the order and choose \
         *Edit delivery*.",
    ),
    (
        "How often should I replace the Brook filter?",
        "Water filters",
        "After about **1,000 litres**, or at once if it has frozen: ice cracks the fibres without any visible sign.",
    ),
];

pub fn chat(run: &mut Run) -> Outcome {
    run.agent("support", "Help desk", "assistant", "31", "chat");
    if run.chance(8) {
        run.doc.revision = Some("32".into());
        (run.doc.target, run.doc.environment) = (Some("draft".into()), Some("staging".into()));
    }
    run.doc.conversation_id = Some(format!("chat-{:06x}", run.rng.u32(..1 << 24)));
    let customer = Customer::pick(run);
    customer.sign_in(run, "chat-widget");
    // The help desk knows its users by their address.
    run.doc.user_id = Some(customer.email.clone());
    if run.setting.outage || run.chance(18) {
        return double_charge(run, &customer);
    }
    let (question, article, answer) = run.pick(&TOPICS);
    open(run, &customer, question, question);
    run.group(Agent, "Help desk", |run| {
        let score = f64::from(run.rng.u8(78..97)) / 100.0;
        let hits = json!([{"title": article, "score": score}, {"title": "Contacting us", "score": 0.41}]);
        run.record(Retrieval, "Search help centre", 120..600, json!({"query": question, "top_k": 2}), hits);
        run.score("relevance", score);
        run.context_tokens += run.rng.u64(500..2200);
        run.conclude("Answer", answer)
    })?;
    run.record(Guardrail, "Check grounding", 80..300, json!({"article": article}), json!({"grounded": true}));
    run.score("grounded", true);
    if run.chance(6) {
        run.warn("stale_article", &format!("\"{article}\" was last reviewed over a year ago."));
    }
    run.doc.output = Some(json!({"resolved": true, "articles": [article]}));
    Ok(())
}

fn open(run: &mut Run, customer: &Customer, subject: &str, message: &str) {
    run.doc.subject = Some(subject.into());
    run.doc.input = Some(json!({"message": message, "email": customer.email, "channel": run.pick(&["web", "app"])}));
    run.annotate(&[("/message", Treatment::Raw), ("/email", Treatment::Raw)]);
    run.doc.messages = Some(json!([{"role": "user", "author": "person", "content": message}]));
    run.prompt(SMALL, SYSTEM, message);
}

fn double_charge(run: &mut Run, customer: &Customer) -> Outcome {
    let (product, cents) = run.pick(&PRODUCTS);
    let (amount, Customer { card, phone, .. }) = (euros(cents), customer);
    let message = format!("I think I paid twice for my {product}. The card is {card}. You can call me on {phone}.");
    open(run, customer, &format!("Charged twice for the {product}"), &message);
    run.group(Agent, "Help desk", |run| {
        run.plan("Route", "This is about a payment, so billing should take it.", &[])?;
        run.step(Transfer, "To Billing", 5..30);
        Ok(())
    })?;
    run.group(Agent, "Billing", |run| {
        let search = json!({"email": customer.email, "days": 14});
        run.plan("Plan", "Let me look at the recent charges.", &[("list_charges", &search)])?;
        let charges = json!([{"amount": amount, "state": "captured"}, {"amount": amount, "state": "authorised"}]);
        let result = if run.setting.outage { Err(GATEWAY_DOWN.into()) } else { Ok(charges) };
        run.tool("list_charges", Risk::Medium, &search, result)?;
        run.doc.output = Some(json!({"resolved": true, "charges": 1, "holds": 1}));
        let answer = format!(
            "You were charged **once**, {amount} EUR. The second line is a hold from a first attempt, and your bank \
             will release it within five days."
        );
        run.conclude("Answer", &answer)
    })
}
