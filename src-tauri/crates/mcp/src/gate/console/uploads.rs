//! Takes what a gate on another machine has recorded to its server: its own, and what other gates have left.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use tokio::runtime::Handle;
use watchdesk_console::relay::http::{Method, Outgoing};
use watchdesk_console::relay::{Leftover, Outbox, Reports, SealedRecords};
use watchdesk_model::Execution;
use watchdesk_model::limits::DOCUMENT_BYTES;

use super::remote::Remote;
use super::{Answer, Ends, Journal, Storage, Unstored};

const TIME_TO_STORE: Duration = Duration::from_secs(10);
/// A large body gets further time, for a line as slow as this.
const BYTES_A_SECOND: u64 = 50_000;
/// In bytes, of a step that is past a limit. Its error may be a copy of its result.
const LONGEST_ERROR: usize = 10_000;
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

/// Its methods block, so they are for a thread other than the runtime's.
struct Server {
    remote: Arc<Remote>,
    runtime: Handle,
}

/// The first gate on a machine must learn what to seal its records to. A failure is told with the first call.
async fn learn_recipient(remote: &Remote) {
    if !remote.outbox.knows_recipient() {
        remote.policy().await.ok();
    }
}

pub async fn open(remote: &Arc<Remote>) -> Ends {
    learn_recipient(remote).await;
    (Box::new(remote.outbox.clone()), Box::new(Server { remote: remote.clone(), runtime: Handle::current() }))
}

impl Journal for Arc<Outbox> {
    fn append(&mut self, execution: Execution) -> Result<usize, String> {
        Outbox::append(self, &execution).map_err(|error| error.to_string())
    }

    fn close_segment(&mut self) -> u64 {
        Outbox::close_segment(self)
    }
}

impl Server {
    fn post(&self, path: &[&str], query: (&str, &str), content: &impl Serialize) -> Result<Answer, Unstored> {
        let json = serde_json::to_string(content).map_err(|error| Unstored::Refused(error.to_string()))?;
        if json.len() > DOCUMENT_BYTES {
            return Err(Unstored::Refused(format!("it is past the limit of {} MiB", DOCUMENT_BYTES >> 20)));
        }
        let patience = TIME_TO_STORE + Duration::from_secs(json.len() as u64 / BYTES_A_SECOND);
        let query = &[(query.0, query.1.to_owned())];
        let call = Outgoing { method: Method::POST, path, query, json: Some(json), ..Outgoing::default() };
        let answer = self.runtime.block_on(self.remote.exchange(call, patience)).map_err(Unstored::PutOff)?;
        // Only Watchdesk's own word, or a proxy's limit on size, is final.
        let is_refused = answer.status == 413 || (answer.status == 400 && answer.body.get("rejected").is_some());
        let body = self.remote.accepted(answer);
        body.map(|body| Answer { status: 200, body }).map_err(if is_refused {
            Unstored::Refused
        } else {
            Unstored::PutOff
        })
    }

    fn push(&self, execution: &Execution) -> Result<(), Unstored> {
        let answer = self.post(&["v1", "executions"], ("source", &self.remote.name), execution)?;
        // What else answers at that address, such as a network's sign-in page, has stored nothing.
        let foreign = || Unstored::PutOff("the answer at --console is not Watchdesk's".to_owned());
        answer.body.get("executions").map(drop).ok_or_else(foreign)
    }

    /// Halves what is refused, until one step is left. That is kept without its result, or else without its input too.
    fn push_in_parts(&self, mut execution: Execution) -> Result<(), Unstored> {
        let why = match self.push(&execution) {
            Err(Unstored::Refused(why)) if !execution.steps.is_empty() => why,
            outcome => return outcome,
        };
        if let [step] = &mut execution.steps[..] {
            let what = match step.output.take() {
                Some(_) => "result is",
                None if step.input.take().is_some() => "input and result are",
                None => return Err(Unstored::Refused(why)),
            };
            step.error = step.error.take().filter(|error| error.len() <= LONGEST_ERROR);
            step.warning = Some(format!("Its {what} not on record. {why}."));
            return self.push_in_parts(execution);
        }
        let mut steps = std::mem::take(&mut execution.steps);
        let later = steps.split_off(steps.len() / 2);
        self.push_in_parts(Execution { steps, ..execution.clone() })?;
        self.push_in_parts(Execution { steps: later, ..execution })
    }

    /// Otherwise the server learns of the end when the lease runs out.
    fn end_connection(&self, name: &str, id: &str) {
        let (path, query) = (&["v1", "gates", id], &[("name", name.to_owned())]);
        let call = Outgoing { method: Method::DELETE, path, query, ..Outgoing::default() };
        self.runtime.block_on(self.remote.exchange(call, TIME_TO_CLOSE)).ok();
    }

    fn deliver(&self, leftover: &Leftover) -> Result<(), Unstored> {
        let Leftover { name, connection, .. } = leftover;
        let lost = |why: &str| (self.remote.warn)(&format!("records that an earlier gate left are lost: {why}"));
        leftover.deliver(|records: &SealedRecords| {
            match self.post(&["v1", "gates", connection, "outbox"], ("name", name), records) {
                Ok(answer) => match answer.body["lost"].as_u64() {
                    Some(0) => {}
                    Some(count) => lost(&format!("{count} are damaged or past a limit")),
                    None => return Err(Unstored::PutOff("the answer at --console is not Watchdesk's".to_owned())),
                },
                Err(Unstored::Refused(why)) if records.is_one() => lost(&why),
                Err(put_off) => return Err(put_off),
            }
            Ok(())
        })?;
        self.end_connection(name, connection);
        Ok(())
    }

    fn deliver_leftovers(&self) {
        let (outbox, _alone) = (&self.remote.outbox, self.remote.delivering.lock());
        let deliver_all = || {
            let others = outbox.others()?;
            // The server may have changed since this machine last heard whom records are for.
            if !others.is_empty() && self.runtime.block_on(self.remote.policy()).is_err() {
                return Ok(());
            }
            let each = |other: &String| outbox.leftover(other)?.map_or(Ok(()), |leftover| self.deliver(&leftover));
            others.iter().map(each).reduce(Result::and).unwrap_or(Ok(()))
        };
        if let Err(Unstored::PutOff(why) | Unstored::Refused(why)) = deliver_all() {
            (self.remote.warn)(&format!("what an earlier gate left stays in the outbox for now: {why}"));
        }
    }
}

/// For when contact has been made, or made again.
pub async fn resume(remote: &Arc<Remote>) {
    learn_recipient(remote).await;
    let server = Server { remote: remote.clone(), runtime: Handle::current() };
    std::thread::spawn(move || server.deliver_leftovers());
}

impl From<watchdesk_console::Error> for Unstored {
    fn from(error: watchdesk_console::Error) -> Self {
        Self::PutOff(error.to_string())
    }
}

impl Storage for Server {
    fn when_failing(&self) -> &'static str {
        "the server does not take them"
    }

    fn report(&self, reports: &Reports) -> Result<(), String> {
        let Remote { id, name, .. } = &*self.remote;
        match self.post(&["v1", "gates", id, "reports"], ("name", name), reports) {
            // They must not keep the calls from being stored.
            Ok(_) | Err(Unstored::Refused(_)) => Ok(()),
            Err(Unstored::PutOff(why)) => Err(why),
        }
    }

    fn record(&self, execution: Execution) -> Result<(), Unstored> {
        self.push_in_parts(execution)
    }

    fn trim_journal(&self, last: u64) -> Result<(), String> {
        self.remote.outbox.trim(last).map_err(|error| error.to_string())
    }

    fn sync_journal(&self) -> Result<(), String> {
        self.remote.outbox.sync().map_err(|error| error.to_string())
    }

    fn close(&self) {
        self.remote.outbox.close();
        self.end_connection(&self.remote.name, &self.remote.id);
        self.deliver_leftovers();
    }

    fn leave(&self, reports: &Reports) -> Result<&'static str, String> {
        if !reports.requests.is_empty() {
            self.remote.outbox.append_reports(reports).map_err(|error| error.to_string())?;
        }
        self.sync_journal().map(|()| "once another gate on this machine reaches the server")
    }
}
