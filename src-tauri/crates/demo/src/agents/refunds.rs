//! A workflow that settles refunds, and the check that it delegates.

use serde_json::{Value, json};
use watchdesk_model::StepKind::{Guardrail, Human, Phase};
use watchdesk_model::Treatment::{Forbidden, Pseudonymized, Raw};
use watchdesk_model::{Class, Classification, Risk};

use super::{Customer, GATEWAY_DOWN, PRODUCTS, euros};
use crate::run::{LARGE, Outcome, Run, SMALL, text};

const SYSTEM: &str = "You settle refunds for Northtrail Outfitters. Look up the order first. Refund within 30 days of \
    delivery, to the original payment method only. Amounts over 200 EUR need a person's approval.";
const APPROVAL_FROM_CENTS: u32 = 20_000;

/// What the customer writes, and the reason in a word.
const COMPLAINTS: [(&str, &str); 5] = [
    ("The box was crushed on one side and the contents are damaged. Photos attached.", "damaged in transit"),
    ("I ordered the green one and got orange. I'd rather have my money back than swap it.", "wrong item"),
    ("It arrived four days after our trip started, so I have no use for it. Still sealed.", "late delivery"),
    ("It failed on the first weekend out. I expected better at this price.", "faulty"),
    ("I was sent two and charged for both. The spare is on its way back to you.", "duplicate order"),
];

pub fn refund(run: &mut Run) -> Outcome {
    run.agent("support", "Refund desk", "workflow", "14", "api");
    let (customer, order) = (Customer::pick(run), run.rng.u32(48_000..59_000));
    let (product, cents) = run.pick(if run.setting.unattended { &PRODUCTS[1..5] } else { &PRODUCTS });
    let ((note, reason), amount) = (run.pick(&COMPLAINTS), euros(cents));
    let too_late = !run.setting.outage && run.chance(12);
    let days = if too_late { run.rng.u32(41..90) } else { run.rng.u32(2..20) };
    run.doc.subject = Some(format!("Refund order {order}: {reason}"));
    customer.sign_in(run, "returns");
    run.doc.activity = Some("settle-refund".into());
    run.doc.conversation_id = Some(format!("ticket-{}", order - 31_000));
    run.doc.process = Some(json!({"instance": format!("returns-{order}"), "node": "Decide", "memory_role": "care"}));
    run.doc.input = Some(json!({
        "order": order, "note": note, "card": customer.card,
        "customer": {"name": customer.name, "email": customer.email, "tier": run.pick(&["standard", "member"])},
    }));
    run.annotate(&[
        ("/note", Raw),
        ("/customer/name", Pseudonymized),
        ("/customer/email", Pseudonymized),
        ("/card", Forbidden),
        ("/date_of_birth", Forbidden),
    ]);
    run.doc.classifications = vec![Classification { path: "/memory/used/address".into(), class: Class::Sensitive }];
    run.doc.memory = Some(json!({"used": {"address": customer.address, "refunds_this_year": run.rng.u8(..3)}}));
    run.prompt(LARGE, SYSTEM, &format!("PERSON_1 asks for a refund of order {order}: \"{note}\""));

    run.group(Phase, "Gather", |run| {
        run.record(Guardrail, "Screen request", 30..120, json!({"text": note}), json!({"verdict": "pass"}));
        let lookup = json!({"order": order});
        run.plan("Plan", "I'll check what was ordered and when it was delivered.", &[("get_order", &lookup)])?;
        let mut found = json!({"item": product, "paid": amount, "currency": "EUR", "days_since_delivery": days});
        // Now and then the shop's answer names the customer, and so passes the address on to the model.
        if order.is_multiple_of(7) {
            found["receipt_sent_to"] = json!(customer.email);
        }
        run.tool("get_order", Risk::Low, &lookup, Ok(found))
    })?;
    if too_late {
        run.doc.output = Some(json!({"refunded": false, "offered": "warranty_claim"}));
        let reply = format!(
            "**No refund.** The {product} was delivered {days} days ago, outside the 30-day window.\n\n\
             It is still under warranty, so I sent the customer the claim form."
        );
        return run.conclude("Write reply", &reply);
    }

    run.doc.required_tools = vec!["get_order".into(), "issue_refund".into()];
    let refund = json!({"order": order, "amount": amount, "currency": "EUR", "reason": reason});
    run.group(Phase, "Act", |run| {
        let case = json!({"order": order, "amount": amount, "card": {"masked": true}});
        run.delegate(&format!("Score order {order}"), fraud_check, case);
        let thought = format!("Delivered {days} days ago and the fraud score is low, so this qualifies in full.");
        run.plan("Decide", &thought, &[("issue_refund", &refund)])?;
        if cents > APPROVAL_FROM_CENTS {
            let request = json!({
                "kind": "approval", "tool": "issue_refund", "arguments": refund, "risk": "high",
                "message": format!("Refund {amount} EUR for the {product}?"),
            });
            run.wait(Human, "Approve refund", request, json!({"decision": "approve"}));
        }
        pay(run, &refund)
    })?;

    run.doc.output = Some(json!({"refunded": true, "amount": amount, "currency": "EUR", "notified": customer.email}));
    if let Some(memory) = &mut run.doc.memory {
        memory["published"] = json!({"summary": format!("Refunded a {product}: {reason}.")});
    }
    let reply = format!(
        "Refunded **{amount} EUR** for the {product} on order {order}.\n\n\
         - Reason: {reason}\n- Paid back to the original card, due in 3 to 5 working days\n- Fraud check passed"
    );
    run.group(Phase, "Verify", |run| run.conclude("Write reply", &reply))
}

fn pay(run: &mut Run, refund: &Value) -> Outcome {
    let result = if run.setting.outage {
        (0..2).for_each(|_| run.stumble("issue_refund", Risk::High, refund, GATEWAY_DOWN));
        Err(GATEWAY_DOWN.into())
    } else if run.chance(6) {
        Err("The card was closed by its issuer (card_closed). Refund by bank transfer instead.".into())
    } else {
        Ok(json!({"refund": format!("rf_{:08x}", run.rng.u32(..)), "state": "accepted"}))
    };
    run.tool("issue_refund", Risk::High, refund, result)
}

fn fraud_check(run: &mut Run) -> Outcome {
    run.agent("support", "Fraud check", "classifier", "3", "agent");
    run.annotate(&[("/card", Forbidden)]);
    let (orders, score) = (run.rng.u8(2..15), f64::from(run.rng.u8(1..19)) / 100.0);
    run.prompt(SMALL, "Score this refund's fraud risk from 0 to 1. Give one reason.", "Score the attached order.");
    let history = json!({"orders": orders, "chargebacks": 0, "address_changed": false});
    run.tool("account_history", Risk::Low, &json!({"months": 24}), Ok(history))?;
    run.doc.output = Some(json!({"score": score, "verdict": "low"}));
    run.model_call("Score", Ok(vec![text(&format!("{score}: {orders} earlier orders and no chargeback."))]))
}
