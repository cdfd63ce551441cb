//! A project as a source.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use watchdesk_model::SourceConfig;
use watchdesk_model::request::{Ask, Decision, Verdict};

use super::gateway::Gateway;
use super::refusal::{self, READ_GRANT, RUN_GRANT};
use super::settings::Settings;
use super::wire::{Listing, Record, text};
use super::{approvals, execution};
use crate::http::Http;
use crate::{Decide, Delivery, Failed, Fetch, Fetched, Listed, Page, SourceError, SourceRequests};

const LIST: &str = "list-executions";
const LIST_AGAIN_AFTER: Duration = Duration::from_secs(60);
const DECIDERS: [&str; 3] = ["OWNER", "ORG_ADMIN", "PROJECT_ADMIN"];

pub struct Wexa {
    pub(super) gateway: Gateway,
    settings: Settings,
    lists: OnceLock<bool>,
    /// When the list is tried again, after it has failed.
    list_due: Mutex<Option<Instant>>,
    /// The id of a decision that Wexa has said it took.
    accepted: OnceLock<String>,
}

impl Wexa {
    pub fn new(mut http: Http, config: &SourceConfig) -> Result<Self, SourceError> {
        let settings = Settings::read(config, http.address())?;
        if let Some(workspace) = &settings.workspace {
            http = http.with_setting("x-wexa-workspace", workspace)?;
        }
        let gateway = Gateway::new(http, config);
        Ok(Self { gateway, settings, lists: OnceLock::new(), list_due: Mutex::default(), accepted: OnceLock::new() })
    }

    /// The list is a guess, so its failure must not hold up approvals and tracked runs.
    fn put_off_listing(&self, error: SourceError) -> Result<(), SourceError> {
        if error.status.is_none_or(|status| status < 500) {
            return Err(error);
        }
        *self.list_due.lock() = Some(Instant::now() + error.retry_after.unwrap_or_default().max(LIST_AGAIN_AFTER));
        Ok(())
    }

    fn is_listing_put_off(&self) -> bool {
        self.list_due.lock().is_some_and(|due| Instant::now() < due)
    }

    fn console(&self) -> Option<&str> {
        self.settings.console.as_deref()
    }
}

#[async_trait]
impl Fetch for Wexa {
    async fn check(&self) -> Result<String, SourceError> {
        let identity = self.gateway.identity().await?;
        let lacks = |grant| identity.grants.as_ref().is_some_and(|grants| !grants.iter().any(|one| one == grant));
        let mut said = vec![match self.lists().await? {
            true => {
                "Connected. This deployment lists its runs, which Watchdesk reads by an unverified guess.".to_owned()
            }
            false if self.is_listing_put_off() => {
                "Connected. Its list of runs fails for now, so track each by its id.".to_owned()
            }
            false => "Connected. Its runs cannot be listed, so track each by its id.".to_owned(),
        }];
        for (grant, use_of) in [(READ_GRANT, "reading"), (RUN_GRANT, "starting")] {
            said.extend(lacks(grant).then(|| format!("The token does not name {grant}, which {use_of} runs needs.")));
        }
        if identity.role.is_some_and(|role| !DECIDERS.iter().any(|one| one.eq_ignore_ascii_case(&role))) {
            said.push("Its user is no admin, and so cannot decide approvals.".to_owned());
        }
        Ok(said.join(" "))
    }

    async fn lists(&self) -> Result<bool, SourceError> {
        if self.is_listing_put_off() {
            return Ok(false);
        }
        if let Some(lists) = self.lists.get().or((!self.settings.tries_listing).then_some(&false)) {
            return Ok(*lists);
        }
        let lists = match self.gateway.read(LIST, json!({})).await {
            Ok(result) => Listing::of(&result).is_some(),
            Err(error) if error.status == Some(202) || refusal::is_not_offered(&error) => false,
            Err(error) => return self.put_off_listing(error).map(|()| false),
        };
        Ok(*self.lists.get_or_init(|| lists))
    }

    fn dates_runs(&self) -> bool {
        false
    }

    /// A page token is the arguments that ask for it.
    async fn list(&self, page: Option<&str>) -> Result<Page, SourceError> {
        let arguments = page.and_then(watchdesk_formats::json::embedded).unwrap_or_else(|| json!({}));
        let result = match self.gateway.read(LIST, arguments.clone()).await {
            Ok(result) => result,
            Err(error) => return self.put_off_listing(error).map(|()| Page::default()),
        };
        let mut list =
            Listing::of(&result).ok_or_else(|| SourceError::protocol("Wexa's list of runs has changed its shape."))?;
        // The budget may leave the last ones waiting, so those that may ask something go first.
        list.rows.sort_by_key(|row| text(row, "status").is_some_and(|word| execution::status(word).is_finished()));
        let listed = |row: &Record| Some(Listed::undated(text(row, "execution_id")?.to_owned()));
        // Wexa drops an argument that it does not know, so a wrong guess gives the same page again.
        let next = list.next.filter(|next| *next != arguments).map(|next| next.to_string());
        Ok(Page { runs: list.rows.into_iter().filter_map(listed).collect(), next })
    }

    async fn list_parked(&self, page: Option<&str>) -> Result<Page, SourceError> {
        self.list(page).await
    }

    async fn fetch(&self, id: &str) -> Result<Option<Fetched>, SourceError> {
        let record = match self.gateway.read("get-execution", json!({"execution_id": id})).await {
            Ok(Value::Object(record)) => record,
            Ok(_) => {
                return Err(SourceError::protocol(
                    "Wexa's answer holds no execution. Check the source's address and kind.",
                ));
            }
            Err(error) if refusal::is_not_found(&error) => return Ok(None),
            Err(error) => return Err(error),
        };
        let fetched = execution::fetched(record, self.console());
        fetched.map(Some).map_err(|key| SourceError::protocol(format!("Wexa sent an execution without its {key}.")))
    }

    async fn source_requests(&self) -> Result<SourceRequests, SourceError> {
        let rows = self.gateway.approvals().await?;
        Ok(rows.iter().filter_map(|row| approvals::ask(row, self.console())).collect::<Vec<_>>().into())
    }

    fn pause(&self) -> Duration {
        self.gateway.pause()
    }
}

#[async_trait]
impl Decide for Wexa {
    async fn send(&self, _id: &str, ask: &Ask, decision: &Decision, decision_id: &str) -> Result<(), Failed> {
        let approves = match decision {
            Decision::Verdicts(verdicts) if verdicts[..] == [Verdict::Approve] => true,
            Decision::Verdicts(verdicts) if matches!(verdicts[..], [Verdict::Reject(_)]) => false,
            _ => return Err(Failed::no_effect("Wexa takes only an approval or a rejection from here.")),
        };
        let path = ["approvals", &ask.key, if approves { "approve" } else { "reject" }];
        let sent = self.gateway.change::<Value>(&path, &json!({})).await;
        match sent {
            Ok(_) => drop(self.accepted.set(decision_id.to_owned())),
            Err(Failed::Unknown(_)) => drop(self.gateway.in_doubt().lock().insert(decision_id.to_owned(), approves)),
            Err(Failed::NoEffect(_)) => {}
        }
        sent.map(drop).map_err(|failed| failed.explained(refusal::OF_DECISION))
    }

    async fn delivery(&self, _id: &str, key: &str, decision_id: &str) -> Result<Delivery, SourceError> {
        // Wexa refuses a second decision, so one that it took was the first.
        if self.accepted.get().is_some_and(|accepted| accepted == decision_id) {
            return Ok(Delivery::Arrived);
        }
        let Some(row) = self.gateway.approval(key).await? else { return Ok(Delivery::NotFound) };
        let user = self.gateway.identity().await?.user_id;
        Ok(approvals::delivery(&row, user.as_deref(), self.gateway.in_doubt().lock().get(decision_id).copied()))
    }
}
