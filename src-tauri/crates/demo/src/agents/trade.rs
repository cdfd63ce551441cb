//! A LangChain agent for trade customers. Its new release breaks one tool for those on one plan, and most of their runs
//! still end green.

use serde_json::json;
use watchdesk_model::{IdKind, Risk};

use super::{PRODUCTS, euros};
use crate::run::{LARGE, Outcome, Run};

pub const SERVICE: &str = "trade";
pub const NEW_REVISION: &str = "2.14";
const MOST_TRIES: usize = 6;

pub fn support(run: &mut Run) -> Outcome {
    let customer = run.rng.usize(..48);
    let (plan, region) = (["starter", "club", "wholesale"][customer % 3], ["north", "south"][customer / 3 % 2]);
    let (revision, channel) = (if run.setting.released { NEW_REVISION } else { "2.13" }, run.pick(&["portal", "mail"]));
    let doc = &mut run.doc;
    (doc.id_kind, doc.id) = (Some(IdKind::Trace), format!("{:032x}", run.rng.u128(1..)));
    [doc.source, doc.agent, doc.revision] = [SERVICE, "Trade support", revision].map(|text| Some(text.into()));
    (doc.user_id, doc.tags) = (Some(format!("shop-{}", 200 + customer)), vec![channel.into()]);
    doc.metadata = Some(json!({"plan": plan, "region": region}));
    if run.chance(25) { stock(run) } else { invoice(run, run.setting.released && plan == "wholesale") }
}

fn open(run: &mut Run, question: &str) {
    run.doc.subject = Some(question.into());
    run.prompt(LARGE, "You help the shops that sell our gear with their invoices and orders.", question);
}

fn stock(run: &mut Run) -> Outcome {
    let ((product, _), boxes) = (run.pick(&PRODUCTS), run.rng.u8(12..90));
    open(run, &format!("Is the {product} in stock?"));
    let lookup = json!({"product": product});
    run.plan("chat", "I'll check the warehouse.", &[("check_stock", &lookup)])?;
    run.tool("check_stock", Risk::Low, &lookup, Ok(json!({"boxes": boxes})))?;
    run.conclude("chat", &format!("Yes, **{boxes} boxes** are ready to ship."))
}

fn invoice(run: &mut Run, is_broken: bool) -> Outcome {
    let (number, total) = (format!("INV-{}", run.rng.u32(10_000..99_999)), euros(run.rng.u32(20_000..400_000)));
    let question =
        run.pick(&["When is invoice # due?", "What is left to pay on invoice #?", "Has invoice # been paid?"]);
    open(run, &question.replace('#', &number));
    let lookup = json!({"invoice": number});
    run.plan("chat", "I'll look up the invoice.", &[("lookup_invoice", &lookup)])?;
    if !is_broken {
        run.tool("lookup_invoice", Risk::Low, &lookup, Ok(json!({"open": total, "due_in_days": 14})))?;
        return run.conclude("chat", &format!("**{total} EUR** is still open on {number}, and due in 14 days."));
    }
    let error = format!("Billing returned 422: unknown field 'po_number' on invoice {number}");
    let tries = run.pick(&[1, 2, 2, 4, MOST_TRIES, 4]);
    run.stumble("lookup_invoice", Risk::Low, &lookup, &error);
    for _ in 1..tries {
        run.plan("chat", "That failed, so I'll try again.", &[("lookup_invoice", &lookup)])?;
        run.stumble("lookup_invoice", Risk::Low, &lookup, &error);
    }
    if tries == MOST_TRIES {
        return Err(format!("GraphRecursionError: Recursion limit of {} reached", 2 * MOST_TRIES));
    }
    run.conclude("chat", "I'm sorry, I can't see that invoice right now. Please try again later.")
}
