//! A workflow that books suppliers' invoices, and asks when it is unsure.

use serde_json::json;
use watchdesk_model::StepKind::{Human, Other, Phase};
use watchdesk_model::{Risk, Treatment};

use super::{GATEWAY_DOWN, euros};
use crate::run::{LARGE, Outcome, Run};

const SYSTEM: &str = "Match each invoice to its purchase order, book it, and schedule the payment. If no purchase \
    order names an account, ask. Never guess an account.";
/// With the example account numbers from the IBAN registry.
const SUPPLIERS: [(&str, &str); 4] = [
    ("Halden Textiles", "NO9386011117947"),
    ("Corvo Packaging", "DE89370400440532013000"),
    ("Pinewick Freight", "GB29NWBK60161331926819"),
    ("Maas Alloy Works", "NL91ABNA0417164300"),
];

pub fn settle(run: &mut Run) -> Outcome {
    run.agent("finance", "Invoice settler", "workflow", "8", "email");
    let ((supplier, iban), number) = (run.pick(&SUPPLIERS), format!("INV-{}", run.rng.u32(2000..9000)));
    let (total, file) = (euros(run.rng.u32(18_000..1_400_000)), format!("{number}.pdf"));
    let must_ask = run.setting.long_wait.is_some() || (!run.setting.unattended && run.chance(15));
    run.doc.subject = Some(format!("Settle {number} from {supplier}"));
    run.doc.automation = Some("accounts-payable".into());
    run.doc.files = Some(json!([{"name": file, "type": "application/pdf", "bytes": run.rng.u32(40_000..400_000)}]));
    run.doc.input = Some(json!({"invoice": number, "supplier": {"name": supplier, "iban": iban}, "total": total}));
    run.annotate(&[("/supplier/iban", Treatment::Pseudonymized)]);
    run.doc.required_tools = vec!["post_to_ledger".into(), "schedule_payment".into()];
    run.prompt(LARGE, SYSTEM, &format!("Settle {number} from {supplier}: {total} EUR, payable to ACCOUNT_1."));

    run.group(Phase, "Match", |run| {
        let pages = run.rng.u8(1..5);
        run.record(Other, "Read PDF", 500..2500, json!({"file": file}), json!({"pages": pages, "total": total}));
        if run.chance(10) {
            run.warn("low_confidence", "The scan is skewed, so the VAT line was read with low confidence.");
        }
        run.context_tokens += u64::from(pages) * 900;
        let search = json!({"supplier": supplier, "total": total});
        run.plan("Plan", "First I need the purchase order.", &[("find_purchase_order", &search)])?;
        let order = json!({"order": format!("PO-{}", run.rng.u32(700..990)), "account": (!must_ask).then_some("5100")});
        run.tool("find_purchase_order", Risk::Low, &search, Ok(order))?;
        if must_ask {
            let account = json!({"type": "string", "title": "Account", "enum": ["5100", "5400", "6200"]});
            let question = json!({
                "kind": "question", "message": format!("The purchase order names no account. Where does {number} go?"),
                "schema": {"type": "object", "required": ["account"], "properties": {"account": account}},
            });
            run.wait(Human, "Ask for the account", question, json!({"account": "5100"}));
        }
        Ok(())
    })?;

    run.group(Phase, "Book", |run| {
        let entry = json!({"invoice": number, "account": "5100", "amount": total});
        let payment = json!({"iban": iban, "amount": total, "in_days": 30});
        run.plan("Decide", "The totals agree. I'll book it, then pay on terms.", &[("post_to_ledger", &entry)])?;
        let posted = match run.rng.u8(..100) {
            0..5 => Err("The period is closed for account 5100. Reopen it, or book into the next one.".into()),
            5..9 => Err("Could not connect to postgres://ledger:not-a-real-password@db.example.com/books".into()),
            _ => Ok(json!({"entry": run.rng.u32(100_000..200_000)})),
        };
        run.tool("post_to_ledger", Risk::Medium, &entry, posted)?;
        let scheduled = if run.setting.outage { Err(GATEWAY_DOWN.into()) } else { Ok(json!({"state": "scheduled"})) };
        run.tool("schedule_payment", Risk::High, &payment, scheduled)
    })?;
    run.doc.output = Some(json!({"booked": true, "account": "5100", "amount": total}));
    let summary = format!(
        "Booked **{number}** from {supplier}.\n\n| Account | Amount | Payment |\n| --- | ---: | --- |\n\
         | 5100 Goods for resale | {total} EUR | In 30 days |"
    );
    run.conclude("Summarise", &summary)
}
