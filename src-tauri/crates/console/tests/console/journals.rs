use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use secrecy::SecretString;
use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_console::relay::{Connection, Journal};
use watchdesk_console::view::EraseTarget;
use watchdesk_console::{Caller, Console};
use watchdesk_model::{Execution, Status, Step, StepKind, Timestamp};

use crate::people::{EMAIL, passphrase};
use crate::support::{Desk, options, utc};

const RUN: &str = "connection-1";
/// No detector knows it, until it stands under `password`.
const WORD: &str = "quillfeather-meadow";

/// A gate's side of the console. Dropping it is the gate's death.
struct Gate {
    connection: Connection,
    journal: Journal,
    clock: i64,
}

fn call(id: &str, input: Value, output: Option<Value>) -> Step {
    let status = if output.is_some() { Status::Completed } else { Status::Running };
    let (id, name) = (id.to_owned(), "lookup".to_owned());
    Step { id, name, kind: StepKind::Tool, status, input: Some(input), output, ..Step::default() }
}

impl Gate {
    fn open(desk: &Desk) -> Self {
        let connection = desk.relay.open_connection("crm", RUN).unwrap();
        Self { journal: connection.start_journal(), connection, clock: Timestamp::now().micros() }
    }

    fn snapshot(&mut self, step: Step) -> Execution {
        self.clock += 1;
        let updated_at = Some(Timestamp::from_micros(self.clock));
        Execution { id: RUN.to_owned(), status: Status::Running, updated_at, steps: vec![step], ..Execution::default() }
    }

    fn append(&mut self, step: Step) {
        let snapshot = self.snapshot(step);
        self.journal.append(snapshot).unwrap();
    }

    fn store(&mut self, step: Step) {
        let snapshot = self.snapshot(step);
        self.connection.record(snapshot).unwrap();
    }

    fn answer(&mut self, id: &str, input: Value, output: Value) {
        self.append(call(id, input.clone(), None));
        self.append(call(id, input, Some(output)));
    }
}

fn files(desk: &Desk) -> Vec<PathBuf> {
    fs::read_dir(desk.dir.path().join("journal")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn step(desk: &Desk, id: &str) -> Value {
    desk.show(RUN)["steps"].as_array().unwrap().iter().find(|step| step["id"] == id).cloned().unwrap_or_default()
}

fn find(desk: &Desk, who: &Caller, value: &str) -> u64 {
    desk.reveals.find_by_value(who, &SecretString::from(value), "why").unwrap().executions
}

#[test]
fn a_dead_gates_calls_are_stored_once_and_a_torn_record_is_left_out() {
    let desk = Desk::new();
    let mut gate = Gate::open(&desk);
    gate.answer("answered", json!({"n": 1}), json!("found"));
    gate.append(call("unanswered", json!({"n": 2}), None));
    gate.append(call("torn", json!({"n": 3}), None));
    desk.relay.close_abandoned_connections().unwrap();
    assert_eq!(desk.rows(""), []);
    drop(gate);
    let file = files(&desk).remove(0);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));
    let mut bytes = fs::read(&file).unwrap();
    bytes.pop();

    let mut shown = Vec::new();
    for _ in 0..2 {
        fs::write(&file, &bytes).unwrap();
        desk.relay.close_abandoned_connections().unwrap();
        shown.push(desk.show(RUN));
    }

    assert_eq!((&shown[0], files(&desk).len()), (&shown[1], 0));
    let answered = step(&desk, "answered");
    assert_eq!((&answered["input"], &answered["output"]), (&json!({"n": 1}), &json!("found")));
    assert_eq!((&answered["status"], &shown[0]["status"]), (&json!("completed"), &json!("incomplete")));
    assert_eq!((&step(&desk, "unanswered")["status"], step(&desk, "torn")), (&json!("incomplete"), Value::Null));
}

#[test]
fn a_damaged_record_costs_no_other_and_an_old_one_undoes_nothing() {
    let desk = Desk::new();
    let mut gate = Gate::open(&desk);
    gate.append(call("damaged", json!(1), None));
    gate.append(call("stored", json!(2), None));
    gate.store(call("stored", json!(2), Some(json!("found"))));
    gate.journal.close_segment();
    gate.append(call("last", json!(3), None));
    drop(gate);
    let file = files(&desk).into_iter().min().unwrap();
    let mut bytes = fs::read(&file).unwrap();
    bytes[40] ^= 1;
    fs::write(&file, bytes).unwrap();

    desk.relay.close_abandoned_connections().unwrap();

    assert_eq!((step(&desk, "damaged"), &step(&desk, "last")["input"]), (Value::Null, &json!(3)));
    assert_eq!(step(&desk, "stored")["output"], "found");
}

#[test]
fn what_a_later_call_gives_away_is_in_no_file_and_can_be_revealed() {
    let (desk, ada) = Desk::with_admin();
    let mut gate = Gate::open(&desk);
    gate.answer("before", json!({"text": format!("try {WORD}"), "to": "ida.berg@example.org"}), json!("no"));
    gate.answer("gives", json!({"text": format!("is it {WORD}?")}), json!({"password": WORD}));
    gate.answer("after", json!({"text": format!("use {WORD}")}), json!("yes"));
    assert!(!desk.holds(WORD) && !desk.holds("ida.berg"));
    gate.store(call("stored", json!({"text": format!("not {WORD}")}), Some(json!("no"))));
    drop(gate);

    desk.relay.close_abandoned_connections().unwrap();

    assert!(!desk.show(RUN).to_string().contains(WORD));
    assert!(!desk.holds(WORD) && !desk.holds("ida.berg"));
    let protected = desk.show(RUN)["protected"].as_array().unwrap().clone();
    let read = |one: &Value| desk.reveals.reveal(&ada, one["id"].as_str().unwrap(), "why").is_ok();
    assert!(protected.len() == 6 && protected.iter().all(read), "{protected:?}");
}

#[test]
fn a_head_that_changes_is_masked_anew() {
    let desk = Desk::new();
    let mut gate = Gate::open(&desk);
    for subject in ["plain".to_owned(), "plain".to_owned(), format!("for {EMAIL}"), format!("for {EMAIL}")] {
        let snapshot = gate.snapshot(call("a", json!({}), None));
        gate.journal.append(Execution { subject: Some(subject), ..snapshot }).unwrap();
    }
    drop(gate);
    desk.relay.close_abandoned_connections().unwrap();
    assert!(desk.show(RUN)["subject"].as_str().unwrap().starts_with("for [") && !desk.holds(EMAIL));
}

#[test]
fn find_backup_and_erase_reach_a_living_gates_last_call() {
    let ((desk, ada), folder) = (Desk::with_admin(), TempDir::new().unwrap());
    let (mut gate, before) = (Gate::open(&desk), find(&desk, &ada, EMAIL));
    gate.answer("a", json!({"to": EMAIL}), json!("sent"));
    assert_eq!(find(&desk, &ada, EMAIL), before + 1);

    gate.answer("b", json!({}), json!("copied"));
    desk.maintenance.back_up(&ada, &folder.path().join("backup.db"), None).unwrap();
    let (dir, file) = (TempDir::new().unwrap(), folder.path().join("backup.db"));
    let restored = Console::restore_asking(options(dir.path()), Some(&file), false, None, || Ok(passphrase("")));
    assert_eq!(step(&Desk { console: restored.unwrap().console, dir }, "b")["output"], "copied");

    let target = EraseTarget::Executions { ids: vec![gate.connection.run.clone()] };
    desk.maintenance.erase(&ada, &target, "why").unwrap();
    assert_eq!(files(&desk).len(), 0);
    gate.journal.close_segment();
    gate.answer("c", json!({}), json!("zqlate"));
    drop(gate);
    desk.relay.close_abandoned_connections().unwrap();
    assert!(desk.browse.resolve(RUN).is_err() && files(&desk).is_empty() && !desk.holds("zqlate"));
}

#[test]
fn a_journal_waits_for_its_own_database() {
    let (desk, folder) = (Desk::new(), TempDir::new().unwrap());
    let backup = folder.path().join("backup.db");
    desk.back_up(&utc(), &backup).unwrap();
    Gate::open(&desk).answer("a", json!({}), json!("found"));
    let restore = |Desk { console, dir }: Desk, backup: Option<&std::path::Path>| {
        drop(console);
        let console = Console::restore(options(dir.path()), backup, true, None).unwrap().console;
        console.relay.close_abandoned_connections().unwrap();
        Desk { console, dir }
    };

    let anew = restore(desk, None);
    assert_eq!(anew.rows(""), []);
    assert_eq!(step(&restore(anew, Some(&backup)), "a")["output"], "found");
}
