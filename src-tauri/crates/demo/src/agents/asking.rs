//! Runs that stop for the person at the desk, and go on as that person decides.

use serde_json::{Value, json};
use watchdesk_model::StepKind::Phase;
use watchdesk_model::{Risk, Treatment};

use super::{Customer, PRODUCTS, euros};
use crate::run::{LARGE, Outcome, Run, SMALL};

/// Asks for consent, and makes the call with the arguments that come back. Whether it was made.
fn gated(run: &mut Run, tool: &str, risk: Risk, arguments: Value, message: &str, minutes: u32) -> Outcome<bool> {
    let request = json!({
        "kind": "approval", "tool": tool, "arguments": arguments, "risk": risk, "message": message,
        "expires_in_s": minutes * 60,
    });
    let reply = run.ask(&format!("Approve {tool}"), request);
    if reply["decision"] != "approve" {
        return give_up(run, &reply, &format!("`{tool}` was not called")).map(|()| false);
    }
    run.tool(tool, risk, &reply["arguments"], Ok(json!({"state": "accepted"})))?;
    run.doc.output = Some(json!({"done": true, "edited": reply["arguments"] != arguments, "call": reply["arguments"]}));
    Ok(true)
}

fn give_up(run: &mut Run, reply: &Value, consequence: &str) -> Outcome {
    let why = match reply["decision"].as_str().or(reply["state"].as_str()) {
        Some("reject") => "A person rejected the call",
        Some("decline") => "A person declined to answer",
        Some("cancel") => "A person closed the question",
        Some("delivered") => "The decision was lost on its way",
        _ => "Nobody decided in time",
    };
    if reply["decision"].is_null() {
        run.warn("no_decision", &format!("{why}."));
    }
    run.doc.output = Some(json!({"done": false, "reason": reply["reason"]}));
    run.conclude("Write note", &format!("{why}, so {consequence}. I left the case to the team."))
}

pub fn refund(run: &mut Run) -> Outcome {
    run.agent("support", "Refund desk", "workflow", "14", "api");
    let (customer, order) = (Customer::pick(run), run.rng.u32(48_000..59_000));
    let (product, cents) = run.pick(&[PRODUCTS[0], PRODUCTS[5]]);
    let amount = euros(cents);
    run.doc.subject = Some(format!("Refund order {order}: faulty"));
    let asked =
        format!("A seam opened on the first night. Please refund order {order}, and confirm to {}.", customer.email);
    run.doc.input = Some(json!({"order": order, "message": asked}));
    run.annotate(&[("/message", Treatment::Raw)]);
    run.prompt(LARGE, "You settle refunds. Amounts over 200 EUR need a person's approval.", &asked);
    run.group(Phase, "Gather", |run| {
        let lookup = json!({"order": order});
        run.plan("Plan", "I'll check what was ordered and when it was delivered.", &[("get_order", &lookup)])?;
        run.tool("get_order", Risk::Low, &lookup, Ok(json!({"item": product, "paid": amount, "days_since": 9})))
    })?;
    let refund =
        json!({"order": order, "amount": amount, "currency": "EUR", "card": customer.card, "notify": customer.email});
    let thought = "It was delivered 9 days ago and is faulty, so it qualifies in full. The amount needs approval.";
    run.plan("Decide", thought, &[("issue_refund", &refund)])?;
    if gated(run, "issue_refund", Risk::High, refund, &format!("Refund {amount} EUR for the {product}?"), 30)? {
        run.conclude("Write reply", &format!("Refunded the {product} on order {order}, **as approved**."))?;
    }
    Ok(())
}

pub fn follow_up(run: &mut Run) -> Outcome {
    run.agent("support", "Help desk", "assistant", "31", "schedule");
    let (customer, (product, _)) = (Customer::pick(run), run.pick(&PRODUCTS));
    run.doc.subject = Some(format!("Tell a customer that the {product} is back"));
    run.doc.input = Some(json!({"product": product, "email": customer.email}));
    let asked = format!("Let me know at {} when the {product} is back.", customer.email);
    run.prompt(SMALL, "Write to customers who asked to hear when a product is in stock again.", &asked);
    run.tool("check_stock", Risk::Low, &json!({"product": product}), Ok(json!({"in_stock": 46})))?;
    let mail = json!({
        "to": customer.email, "subject": format!("The {product} is back"),
        "body": format!("Hello,\n\nthe {product} is in stock again. We will hold one for you for three days."),
    });
    run.plan("Decide", "There are 46 in stock, so I can tell the customer.", &[("send_email", &mail)])?;
    if gated(run, "send_email", Risk::Low, mail, "Send this note to the customer?", 15)? {
        run.conclude("Write note", &format!("The customer now knows that the {product} is back."))?;
    }
    Ok(())
}

pub fn reorder(run: &mut Run) -> Outcome {
    run.agent("finance", "Stock buyer", "workflow", "4", "schedule");
    let ((product, _), boxes) = (run.pick(&PRODUCTS), run.rng.u8(8..30));
    run.doc.subject = Some(format!("Reorder the {product}"));
    run.doc.input = Some(json!({"product": product, "days_of_stock": 6}));
    run.prompt(LARGE, "Reorder what runs low. Ask for whatever the forecast does not settle.", product);
    run.plan("Plan", "I need the forecast first.", &[("forecast_demand", &json!({"product": product}))])?;
    let forecast = json!({"boxes": boxes, "warehouse": "north", "cost_centre": "CC-410"});
    run.tool("forecast_demand", Risk::Low, &json!({"product": product}), Ok(forecast))?;
    let titled = |choices: &[(&str, &str)]| -> Value {
        choices.iter().map(|(value, title)| json!({"const": value, "title": title})).collect()
    };
    let warehouses = titled(&[("north", "North depot"), ("harbour", "Harbour store"), ("alpine", "Alpine outlet")]);
    let extras = titled(&[("tags", "Price tags"), ("gift", "Gift boxes"), ("check", "Quality check")]);
    let schema = json!({"type": "object", "required": ["warehouse", "boxes"], "properties": {
        "warehouse": {"type": "string", "title": "Warehouse", "oneOf": warehouses},
        "boxes": {"type": "integer", "title": "Boxes", "description": "Twelve to a box.", "minimum": 1, "maximum": 200},
        "cost_centre": {"type": "string", "title": "Cost centre", "pattern": "^CC-[0-9]{3}$"},
        "deliver_by": {"type": "string", "title": "Deliver by", "format": "date"},
        "extras": {"type": "array", "title": "Extras", "maxItems": 2, "items": {"anyOf": extras}},
        "express": {"type": "boolean", "title": "Express freight", "default": false},
        "contact": {"type": "string", "title": "Contact for the driver", "format": "email"},
    }});
    let message = format!("The {product} runs out in six days. How should I reorder it?");
    let question = json!({"kind": "question", "message": message, "schema": schema, "expires_in_s": 3600});
    let reply = run.ask("Ask for the order's terms", question);
    if reply["decision"] != "answer" {
        return give_up(run, &reply, "nothing was ordered");
    }
    run.tool("place_order", Risk::Medium, &reply["content"], Ok(json!({"state": "placed"})))?;
    run.doc.output = Some(json!({"done": true, "order": reply["content"]}));
    run.conclude("Summarise", &format!("Ordered **{} boxes** of the {product}.", reply["content"]["boxes"]))
}

pub fn tagline(run: &mut Run) -> Outcome {
    run.agent("insights", "Catalogue editor", "batch", "2", "schedule");
    let (product, _) = run.pick(&PRODUCTS);
    run.doc.subject = Some(format!("Refresh the page of the {product}"));
    run.doc.input = Some(json!({"product": product}));
    run.prompt(SMALL, "Refresh product pages. Never invent a claim.", product);
    run.tool("get_page", Risk::Low, &json!({"product": product}), Ok(json!({"tagline": "The lightest there is"})))?;
    run.plan("Review", "I found no evidence for the tagline, and I may not make up another.", &[])?;
    let message = format!("I cannot back up \"The lightest there is\". What should the {product}'s tagline be?");
    let reply = run.ask("Ask for a tagline", json!({"kind": "question", "message": message, "expires_in_s": 600}));
    if reply["decision"] != "answer" {
        return give_up(run, &reply, "the page is unchanged");
    }
    let draft = json!({"product": product, "tagline": reply["content"]});
    run.tool("save_draft", Risk::Medium, &draft, Ok(json!({"saved": true})))?;
    run.doc.output = Some(json!({"done": true, "draft": draft}));
    run.conclude("Summarise", &format!("Saved a draft of the {product}'s page with the new tagline."))
}
