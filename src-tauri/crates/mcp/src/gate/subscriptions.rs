//! Notifications of change across eras. A legacy server just sends them; a modern one must be listened to.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Gate;
use super::from_agent::{DOWNGRADED, UPGRADED};
use super::pending_call::Caller;
use super::protocol_version::{self, Era};
use crate::rpc::{self, Params, Reply, object};

pub const LISTEN: &str = "subscriptions/listen";
pub const SUBSCRIBE: &str = "resources/subscribe";
pub const UNSUBSCRIBE: &str = "resources/unsubscribe";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const UPDATED: &str = "notifications/resources/updated";
const RESOURCES: &str = "resourceSubscriptions";
/// The capability, the key in a filter, and the notification.
const LISTS: [(&str, &str, &str); 3] = [
    ("tools", "toolsListChanged", TOOLS_CHANGED),
    ("prompts", "promptsListChanged", "notifications/prompts/list_changed"),
    ("resources", "resourcesListChanged", "notifications/resources/list_changed"),
];
const LISTEN_AGAIN_AFTER: Duration = Duration::from_secs(2);
const TIME_TO_ACKNOWLEDGE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Subscriptions {
    /// The gate's own at a modern server, by id. The token is cancelled once the server has acknowledged it.
    own: Mutex<HashMap<Value, CancellationToken>>,
    /// A legacy agent's, by the resource's URI.
    resources: Mutex<HashMap<Value, DropGuard>>,
    /// A modern agent's filters, by id, where the server is legacy.
    filters: Mutex<HashMap<Value, Value>>,
}

fn changing_lists(gate: &Gate) -> Params {
    let capabilities = gate.session().map(|session| session.capabilities()).unwrap_or_default();
    let changing = LISTS.iter().filter(|(list, ..)| capabilities[list]["listChanged"] == true);
    changing.map(|(_, key, _)| ((*key).to_owned(), true.into())).collect()
}

fn uris(filter: &Value) -> &[Value] {
    filter[RESOURCES].as_array().map_or(&[], Vec::as_slice)
}

impl Gate {
    /// For a legacy agent, and so that no stale hint decides what is gated.
    pub fn follow_list_changes(self: &Arc<Self>) {
        let filter = changing_lists(self);
        if !filter.is_empty() && self.session().is_some_and(|session| session.era == Era::Modern) {
            self.keep_listening(filter.into(), self.closing.clone());
        }
    }

    /// The token is cancelled once the server has acknowledged or refused.
    fn keep_listening(self: &Arc<Self>, filter: Value, until: CancellationToken) -> CancellationToken {
        let settled = CancellationToken::new();
        let (params, guard) = (self.for_server(object([("notifications", filter)])), settled.clone().drop_guard());
        self.spawn(|gate| async move {
            let listening = async {
                loop {
                    let id = Value::from(rpc::new_id());
                    gate.subscriptions.own.lock().insert(id.clone(), guard.token().clone());
                    let ended = gate.upstream.request(&id, LISTEN, &params).await;
                    gate.subscriptions.own.lock().remove(&id);
                    if ended.is_ok_and(|reply| reply.is_error) {
                        return;
                    }
                    sleep(LISTEN_AGAIN_AFTER).await;
                    gate.catalogue.forget();
                }
            };
            until.run_until_cancelled(listening).await;
        });
        settled
    }
}

pub async fn subscribe(gate: &Arc<Gate>, caller: Caller) {
    let (uri, until) = (caller.params.get("uri").cloned().unwrap_or_default(), gate.closing.child_token());
    let settled = gate.keep_listening(json!({RESOURCES: [uri]}), until.clone());
    gate.subscriptions.resources.lock().insert(uri, until.drop_guard());
    timeout(TIME_TO_ACKNOWLEDGE, settled.cancelled()).await.ok();
    caller.answer(gate, Reply::empty());
}

pub fn unsubscribe(gate: &Gate, caller: Caller) {
    gate.subscriptions.resources.lock().remove(caller.params.get("uri").unwrap_or_default());
    caller.answer(gate, Reply::empty());
}

/// Serves a modern agent's subscription from a legacy server's notifications, until it is cancelled.
pub async fn listen(gate: &Gate, caller: Caller) {
    let tell = async |method, uri: &Value| gate.upstream.ask(method, &object([("uri", uri.clone())])).await;
    let wanted = caller.params.get("notifications").unwrap_or_default();
    let mut filter = changing_lists(gate);
    filter.retain(|key, _| wanted[key] == true);
    let answers = join_all(uris(wanted).iter().map(|uri| tell(SUBSCRIBE, uri))).await;
    let taken = uris(wanted).iter().zip(answers).filter(|(_, answer)| answer.as_ref().is_ok_and(|one| !one.is_error));
    let taken: Vec<_> = taken.map(|(uri, _)| uri.clone()).collect();
    if !taken.is_empty() {
        filter.insert(RESOURCES.to_owned(), taken.clone().into());
    }
    notify(gate, &caller.id, ACKNOWLEDGED, object([("notifications", filter.clone().into())]));
    let filters = &gate.subscriptions.filters;
    filters.lock().insert(caller.id.clone(), filter.into());
    if gate.closing.run_until_cancelled(caller.cancelled.cancelled()).await.is_some() {
        filters.lock().remove(&caller.id);
        let is_unwatched = |uri: &&Value| !filters.lock().values().any(|other| uris(other).contains(uri));
        join_all(taken.iter().filter(is_unwatched).map(|uri| tell(UNSUBSCRIBE, uri))).await;
    }
}

fn notify(gate: &Gate, subscription: &Value, method: &str, mut params: Params) {
    protocol_version::set_meta(&mut params, protocol_version::SUBSCRIPTION, subscription.clone());
    gate.agent.send(rpc::line(None, method, &params));
}

/// False for a notification that goes to the agent as it is.
pub fn translate(gate: &Gate, method: &str, params: Params) -> bool {
    let id = protocol_version::meta(&params, protocol_version::SUBSCRIPTION).or(params.get("requestId"));
    if let Some(settled) = id.and_then(|id| gate.subscriptions.own.lock().get(id).cloned()) {
        settled.cancel();
        return gate.eras() != Some(UPGRADED) || matches!(method, ACKNOWLEDGED | rpc::CANCELLED);
    }
    let list = LISTS.iter().find(|(.., notification)| *notification == method);
    if gate.eras() != Some(DOWNGRADED) || (list.is_none() && method != UPDATED) {
        return false;
    }
    // An update may be of a part of the resource that was subscribed to.
    let updated = params.get("uri").and_then(Value::as_str).unwrap_or_default();
    let covers = |uri: &Value| uri.as_str().is_some_and(|uri| updated.starts_with(uri));
    for (id, filter) in gate.subscriptions.filters.lock().iter() {
        if list.map_or_else(|| uris(filter).iter().any(covers), |(_, key, _)| filter[key] == true) {
            notify(gate, id, method, params.clone());
        }
    }
    true
}
