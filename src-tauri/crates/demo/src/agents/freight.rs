//! An advisor that talks with wholesale customers in their group chats, and consults other agents.

use serde_json::{Value, json};
use watchdesk_model::{Risk, StepKind};

use super::Customer;
use crate::run::{LARGE, Outcome, Run, SMALL};

const SYSTEM: &str = "You advise Northtrail's wholesale customers on freight. Consult the carrier desk about damage.";

/// What the runs of one conversation share.
struct Chat {
    id: String,
    sender: String,
    history: Vec<Value>,
}

impl Chat {
    /// A run that a message sets off. `inbound` is null if the platform wrote that message itself.
    fn open(&mut self, run: &mut Run, subject: &str, message: &str, mut inbound: Value) {
        run.agent("support", "Freight advisor", "assistant", "12", "connector");
        (run.doc.conversation_id, run.doc.subject) = (Some(self.id.clone()), Some(subject.into()));
        (run.doc.run_type, run.doc.headless) = (Some("root".into()), Some(false));
        run.prompt(LARGE, SYSTEM, message);
        if inbound.is_null() {
            return self.add(run, json!({"role": "user", "origin": "orchestration", "content": message}));
        }
        for (key, value) in
            [("sender", json!(self.sender)), ("venue", json!("Alpine Depot buyers")), ("received_at", json!(run.now))]
        {
            inbound[key] = value;
        }
        run.doc.inbound = Some(inbound);
        if !message.is_empty() {
            self.add(run, json!({"role": "user", "author": "person", "content": message}));
        }
    }

    fn reply(&mut self, run: &mut Run, answer: &str) -> Outcome {
        run.conclude("Answer", answer)?;
        self.add(run, json!({"role": "assistant", "author": "agent", "content": answer}));
        run.doc.inbound.iter_mut().for_each(|inbound| inbound["replied_at"] = json!(run.now));
        run.doc.delivery_status = Some("delivered".into());
        Ok(())
    }

    /// Each run carries the whole history, as on most platforms.
    fn add(&mut self, run: &mut Run, mut message: Value) {
        message["at"] = json!(run.now);
        self.history.push(message);
        run.doc.messages = Some(json!(self.history));
    }
}

pub fn damaged_pallet(run: &mut Run) -> Outcome {
    let (number, sender) = (run.rng.u32(4000..9000), Customer::pick(run).email);
    let mut chat = Chat { id: format!("topic-{:06x}", run.rng.u32(..1 << 24)), sender, history: Vec::new() };
    let checked = |verified: bool| json!({"sender_verified": verified, "provider_vouched": true});

    let subject = format!("Pallet {number} arrived crushed");
    chat.open(run, &subject, &format!("{subject}. Can we get it replaced?"), checked(false));
    chat.reply(run, "I'm sorry about that. Please confirm your account, and send a **photo** and the delivery note.")?;

    run.next_run(60_000..240_000);
    let mut inbound = checked(true);
    inbound["attachments"] = json!([
        {"name": "pallet.jpg", "type": "image/jpeg", "bytes": 482_113},
        {"name": "delivery-note.pdf", "type": "application/pdf", "bytes": 61_204, "deferred": true},
    ]);
    chat.open(run, "Photos of the damage", "Confirmed. Here they are: six tents are torn.", inbound);
    run.consult(&format!("Who is liable for pallet {number}?"), carrier_desk, json!({"pallet": number}));
    chat.reply(run, "The carrier accepts the claim. I'll tell you when the six tents leave our warehouse.")?;
    let promise = "I've moved your replacement to the front of today's queue.";
    chat.add(run, json!({"role": "assistant", "author": "operator", "name": "Wholesale desk", "content": promise}));

    run.next_run(1_800_000..3_600_000);
    chat.open(
        run,
        "Replacement shipped",
        "Background update: the replacement has shipped. Tell the customer.",
        Value::Null,
    );
    chat.reply(run, "Your six tents are on their way, and arrive **tomorrow before noon**.")?;

    run.next_run(20_000..90_000);
    let mut inbound = checked(true);
    inbound["reactions"] = json!(["👍"]);
    chat.open(run, "Reaction", "", inbound);
    run.doc.delivery_status = Some("not_applicable".into());
    Ok(())
}

/// Parked for as long as the agent that it consults waits.
pub fn claims_review(run: &mut Run) -> Outcome {
    run.agent("support", "Freight advisor", "assistant", "12", "schedule");
    (run.doc.subject, run.doc.run_type) = (Some("Review the open freight claims".into()), Some("root".into()));
    run.prompt(LARGE, SYSTEM, "Review the open freight claims.");
    run.consult("Which claims has the carrier accepted?", carrier_desk, json!({"claims": "open"}));
    run.conclude("Report", "The carrier has accepted every open claim.")
}

fn carrier_desk(run: &mut Run) -> Outcome {
    run.agent("support", "Carrier desk", "specialist", "4", "consult");
    run.prompt(SMALL, "Settle damage claims with the carrier.", "Is the carrier liable?");
    run.delegate("Read the delivery note", read_note, json!({"file": "delivery-note.pdf"}));
    run.delegate("Check the scan history", read_scans, json!({"days": 7}));
    if run.setting.long_wait.is_some() {
        let timer = json!({"kind": "timer", "message": "The carrier's portal publishes its decisions in batches."});
        run.wait(StepKind::Other, "Wait for the carrier", timer, json!({"accepted": true}));
    }
    run.doc.output = Some(json!({"liable": "carrier"}));
    run.conclude("Answer", "The carrier is liable: the damage was noted on delivery.")
}

fn read_note(run: &mut Run) -> Outcome {
    run.agent("support", "Document reader", "worker", "9", "sub_task");
    run.prompt(SMALL, "Report what the document says about damage.", "delivery-note.pdf");
    run.conclude("Read", "The driver wrote \"crushed on one side\" and signed.")
}

fn read_scans(run: &mut Run) -> Outcome {
    run.agent("support", "Scan checker", "worker", "2", "sub_task");
    run.tool("list_scans", Risk::Low, &json!({"days": 7}), Ok(json!({"scans": 5, "exceptions": 1})))?;
    run.doc.output = Some(json!({"exception": "dropped at the hub"}));
    Ok(())
}
