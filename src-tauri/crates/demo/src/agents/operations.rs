//! Two agents that report through OpenTelemetry.

use serde_json::json;
use watchdesk_model::{IdKind, Risk};

use super::{Customer, GATEWAY_DOWN};
use crate::run::{LARGE, Outcome, Run, SMALL};

fn begin(run: &mut Run, service: &str, agent: &str, version: &str, request: &str) {
    let doc = &mut run.doc;
    (doc.id_kind, doc.id) = (Some(IdKind::Trace), format!("{:032x}", run.rng.u128(1..)));
    [doc.source, doc.agent, doc.revision, doc.subject] = [service, agent, version, request].map(|t| Some(t.into()));
}

pub fn parcel(run: &mut Run) -> Outcome {
    const TIMEOUT: &str = "ReadTimeout: the request to tracking.example.net timed out after 10 s";
    let (customer, parcel) = (Customer::pick(run), format!("NT{}", run.rng.u32(400_000..900_000)));
    let request = run.pick(&["Where is parcel #?", "Parcel # has not moved for days", "When will # arrive?"]);
    let request = request.replace('#', &parcel);
    begin(run, "logistics", "Parcel tracker", "2.6.1", &request);
    run.doc.conversation_id = Some(format!("parcel-{parcel}"));
    customer.sign_in(run, "tracking-page");
    run.prompt(SMALL, "Track parcels. If one is late, tell the customer by text message.", &request);

    let (lookup, days_late) = (json!({"parcel": parcel}), run.pick(&[0, 0, 0, 2, 3]));
    let depot = run.pick(&["Hamburg", "Lyon", "Malmö", "Utrecht", "Graz"]);
    run.plan("chat", "I'll ask the carrier for the latest scan.", &[("track_parcel", &lookup)])?;
    if run.chance(14) {
        run.stumble("track_parcel", Risk::Low, &lookup, TIMEOUT);
        if run.chance(30) {
            return run.tool("track_parcel", Risk::Low, &lookup, Err(TIMEOUT.into()));
        }
    }
    run.tool("track_parcel", Risk::Low, &lookup, Ok(json!({"last_scan": depot, "days_late": days_late})))?;
    run.score("satisfaction", 5 - days_late);
    if days_late == 0 {
        return run
            .conclude("chat", &format!("{parcel} left the {depot} depot this morning and arrives **tomorrow**."));
    }
    let message = json!({"to": customer.phone, "text": format!("Sorry, parcel {parcel} is {days_late} days late.")});
    run.plan("chat", "It is late, so the customer should hear from us.", &[("send_sms", &message)])?;
    run.tool("send_sms", Risk::Medium, &message, Ok(json!({"delivered": true})))?;
    run.conclude("chat", &format!("{parcel} is held in {depot}, **{days_late} days late**. I told the customer."))
}

pub fn triage(run: &mut Run) -> Outcome {
    /// An alert, its service, the telling log line, and the verdict.
    const ALERTS: [(&str, &str, &str, &str); 3] = [
        ("Search latency above 800 ms", "search", "cache hit rate 31% after reindex", "It is warming up. No action."),
        (
            "Disk 85% full on media-2",
            "media",
            "thumbnail cleanup skipped: lock held",
            "A stale lock stops the cleanup.",
        ),
        ("Order mails are queueing", "mailer", "421 too many connections", "The relay throttles us. It is draining."),
    ];
    const OUTAGE: (&str, &str, &str, &str) =
        ("Checkout errors above 20%", "checkout", GATEWAY_DOWN, "The payment gateway is down. Page the on-call.");
    let (alert, service, line, verdict) = if run.setting.outage { OUTAGE } else { run.pick(&ALERTS) };
    begin(run, "platform", "Alert triage", "0.9.4", alert);
    run.prompt(LARGE, "Find the likely cause of an alert. Read only; never restart anything.", alert);

    let scope = json!({"service": service, "minutes": 30});
    let calls = [("search_logs", &scope), ("list_deploys", &scope)];
    run.plan("chat", "I'll read the logs and check for a recent deploy.", &calls)?;
    let results = [("search_logs", json!({"top": line, "count": run.rng.u32(40..900)})), ("list_deploys", json!([]))];
    run.at_once(results, |run, (tool, result)| run.tool(tool, Risk::Low, &scope, Ok(result)))?;
    run.context_tokens += run.rng.u64(3000..12_000);
    run.conclude(
        "chat",
        &format!("**{verdict}**\n\nNothing was deployed to `{service}`. Its logs repeat:\n\n```\n{line}\n```"),
    )
}
