//! Many decisions under seeded faults, with the console killed and started again between rounds.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use chrono::TimeDelta;
use serde_json::json;
use tokio::task::JoinSet;
use watchdesk_console::view::Resolution;
use watchdesk_console::{Console, Engine};
use watchdesk_model::Timestamp;
use watchdesk_model::audit::AuditFilter;
use watchdesk_model::request::{Collected, Parked, RequestRow, RequestState};

use crate::scripted_source::{Fault, Scripted, approval, approve, parked, run_id, seen};
use crate::support::utc;

const ROUNDS: usize = 28;
const NEW_PER_ROUND: usize = 16;
const FAULTS: [Fault; 7] = [
    Fault::RereadFails,
    Fault::Refuses,
    Fault::TimesOut,
    Fault::DropsReply,
    Fault::HangsInReread,
    Fault::HangsBeforeActing,
    Fault::HangsAfterActing,
];

#[derive(Default)]
struct World {
    platform: Scripted,
    /// By tool name, which is unique, with how often its agent was given a decision.
    agents: HashMap<String, (Parked, u32)>,
    killed_in: HashSet<RequestState>,
}

impl World {
    async fn add_requests(&mut self, console: &Console, round: usize, rng: &mut fastrand::Rng) {
        for index in 0..NEW_PER_ROUND {
            let (fetched, pushed) = (format!("f{round}-{index}"), format!("p{round}-{index}"));
            let mut ask = approval("call", &[(&fetched, json!({"amount": 20}))]);
            ask.expires_at = (rng.u8(..4) == 0).then(|| Timestamp::now().plus(TimeDelta::hours(1)));
            self.platform.change(&fetched, |run| run.asks = vec![ask]);
            let request = Parked {
                expires_in_s: (rng.u8(..4) == 0).then_some(3600),
                ..parked(approval(&pushed, &[(&pushed, json!({}))]))
            };
            assert_eq!(console.inbox.park(&request).unwrap(), Collected::Open);
            self.agents.insert(pushed, (request, 0));
        }
        assert_eq!(console.sync.sync_once("platform", |_| {}).await.unwrap().problem, None);
    }

    /// A person looks at each unknown outcome, and opens it again only if the source shows no sign of it.
    async fn resolve(&self, console: &Console) {
        for row in console.inbox.inbox(false).unwrap().iter().filter(|row| row.state == RequestState::OutcomeUnknown) {
            console.inbox.resolve_unknown(utc(), &row.id, Resolution::CheckAgain).await.unwrap();
            console.inbox.resolve_unknown(utc(), &row.id, Resolution::Reopen).await.unwrap();
        }
    }

    async fn click(&mut self, console: &Console, rng: &mut fastrand::Rng, with_faults: bool) {
        let (mut clicks, mut collections, mut hanging) = (JoinSet::new(), JoinSet::new(), Vec::new());
        let sweep_at = rng.usize(..NEW_PER_ROUND * 4);
        for (index, row) in
            console.inbox.inbox(false).unwrap().iter().filter(|row| row.state == RequestState::Open).enumerate()
        {
            let agent = self.agents.get(&row.title).map(|(request, _)| request.clone());
            let fault = (with_faults && agent.is_none() && rng.bool()).then(|| FAULTS[rng.usize(..FAULTS.len())]);
            if agent.is_none() {
                self.platform.with(&row.title, |run| (run.fault, run.hangs) = (fault, false));
            }
            let mut own = JoinSet::new();
            let hangs =
                matches!(fault, Some(Fault::HangsInReread | Fault::HangsBeforeActing | Fault::HangsAfterActing));
            for _ in 0..rng.usize(1..=3) {
                let (console, seen) = (console.clone(), seen(row));
                (if hangs { &mut own } else { &mut clicks })
                    .spawn(async move { drop(console.inbox.decide(utc(), seen, approve(), false).await) });
            }
            hanging.extend(hangs.then(|| (row.title.clone(), own)));
            if with_faults && index == sweep_at {
                let console = console.clone();
                clicks.spawn_blocking(move || {
                    console.inbox.sweep_requests(Timestamp::now().plus(TimeDelta::hours(2))).unwrap()
                });
            }
            for request in std::iter::repeat_n(agent, rng.usize(..3)).flatten() {
                let console = console.clone();
                collections.spawn_blocking(move || (request.ask.key.clone(), console.inbox.park(&request).unwrap()));
            }
        }
        clicks.join_all().await;
        for (name, mut own) in hanging {
            while !self.platform.with(&name, |run| run.hangs) && !own.is_empty() {
                own.try_join_next();
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        }
        let mut told = collections.join_all().await;
        for row in console.inbox.inbox(false).unwrap().iter().filter(|_| !with_faults || rng.bool()) {
            told.extend(
                self.agents
                    .get(&row.title)
                    .map(|(request, _)| (row.title.clone(), console.inbox.park(request).unwrap())),
            );
        }
        for (name, _) in told.iter().filter(|(_, answer)| matches!(answer, Collected::Decision(_))) {
            self.agents.get_mut(name).unwrap().1 += 1;
        }
    }

    fn effects(&self, row: &RequestRow) -> usize {
        match self.agents.get(&row.title) {
            Some((_, given)) => *given as usize,
            None => self.platform.with(&row.title, |run| run.effects.len()),
        }
    }
}

/// Right after a start, nothing may be left in between, and whatever waits must say why and be open to an action.
fn assert_nothing_is_stuck(console: &Console) {
    for row in console.inbox.inbox(false).unwrap() {
        assert!(matches!(row.state, RequestState::Open | RequestState::OutcomeUnknown) && row.answerable, "{row:?}");
        assert!(row.decided_by.is_none() || row.note.is_some(), "{row:?}");
    }
}

#[test]
fn a_thousand_decisions_under_faults_are_each_sent_at_most_once() {
    let (dir, mut world, mut rng) = (tempfile::tempdir().unwrap(), World::default(), fastrand::Rng::with_seed(20));
    for round in 0..=ROUNDS {
        let console = world.platform.console(dir.path());
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let engine = runtime.block_on(async {
            let engine = Engine::for_window(&console).await.unwrap();
            console.inbox.sweep_requests(Timestamp::now()).unwrap();
            assert_nothing_is_stuck(&console);
            world.resolve(&console).await;
            if round < ROUNDS {
                world.add_requests(&console, round, &mut rng).await;
            }
            world.click(&console, &mut rng, round < ROUNDS).await;
            engine
        });
        // The kill: every task stops where it is, and all that was in memory is lost.
        drop(runtime);
        world.killed_in.extend(console.inbox.inbox(false).unwrap().iter().map(|row| row.state));
        drop(engine);
    }

    let console = world.platform.console(dir.path());
    let (rows, audit) =
        (console.inbox.inbox(true).unwrap(), console.audit.audit_entries(&utc(), &AuditFilter::default()).unwrap());
    let mut approvals: HashMap<&str, usize> = HashMap::new();
    for entry in audit.iter().filter(|entry| entry.action == "approve" && entry.outcome == "ok") {
        *approvals.entry(&entry.detail.as_ref().unwrap()["request ".len()..][..16]).or_default() += 1;
    }
    assert!(approvals.values().sum::<usize>() >= 1000, "{}", approvals.values().sum::<usize>());
    assert_eq!((rows.len(), world.killed_in.len()), (ROUNDS * NEW_PER_ROUND * 2, 4), "{:?}", world.killed_in);
    for row in &rows {
        let approved = approvals.get(row.id.as_str()).copied().unwrap_or(0);
        assert!(row.state.is_settled(), "{row:?}");
        assert_eq!(world.effects(row), usize::from(row.state == RequestState::Delivered), "{row:?}");
        assert_eq!(approved > 0, row.decided_by.is_some(), "{row:?}");
        assert!(row.state != RequestState::Expired || approved == 0, "{row:?}");
        if row.execution_id == Some(run_id(&row.title)) {
            let sends = world.platform.with(&row.title, |run| run.sends.clone());
            assert!(sends.len() <= approved && sends.iter().collect::<HashSet<_>>().len() == sends.len(), "{row:?}");
        }
    }
    assert!(rows.iter().any(|row| row.state == RequestState::Expired));
    assert_eq!(console.audit.verify_audit(None).unwrap().fault, None);
}
