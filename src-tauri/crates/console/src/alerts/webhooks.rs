//! Adding, listing, testing and removing webhooks. They say where alerts go, so they are an admin's.

use secrecy::{ExposeSecret, SecretString};
use watchdesk_model::alert::{AlertKind, WebhookConfig, WebhookFailure, WebhookFormat};
use watchdesk_model::audit::Action;
use watchdesk_model::{Role, Timestamp, Word};
use watchdesk_privacy::detect;
use watchdesk_sources::SourceError;
use watchdesk_sources::http::webhook::Receiver;
use watchdesk_store::{Reader, WebhookRecord};

use super::Alerts;
use super::composing::Message;
use super::formats::{self, Post};
use super::sending::delivered;
use crate::view::{Health, Webhook, WebhookTest};
use crate::{Caller, Error, PermissionCheck, Result, Service};

const MOST_WEBHOOKS: usize = 20;
const LONGEST_NAME: usize = 40;
const SECRET_IS_MISSING: &str =
    "Its URL is not in this data directory, as after a restore: no backup holds it. Remove it, and add it again.";

impl Alerts {
    pub fn webhooks(&self) -> Result<Vec<Webhook>> {
        self.store.read(|reader| {
            let shown = |WebhookRecord { id, config, state }: WebhookRecord| -> Result<Webhook> {
                let health = match (&state.last_failure, state.last_delivered_at) {
                    (Some(_), _) => Health::Failing,
                    (None, Some(_)) => Health::Ok,
                    (None, None) => Health::New,
                };
                Ok(Webhook { config, health, state, queued: reader.queued_alert_count(id)? })
            };
            reader.webhooks()?.into_iter().map(shown).collect()
        })
    }

    /// Gives the signing secret of a signed one, this once.
    pub fn add_webhook(&self, by: &Caller, config: WebhookConfig, url: &SecretString) -> Result<Option<SecretString>> {
        if self.demo {
            return Err(Error::Invalid("the demo sends nothing; leave it to add a webhook".to_owned()));
        }
        let config = checked(config)?;
        if self.rights.admits(by, Role::Admin)? {
            Receiver::new(url.expose_secret(), config.ca_file.as_deref())?;
            // What is there already goes to the webhooks that are, and so not to this one.
            self.look_for_alerts(&config.kinds, Timestamp::now())?;
        }
        let signing_secret = (config.format == WebhookFormat::Signed).then(formats::new_signing_secret);
        let check = PermissionCheck::new(by, Role::Admin, "adding a webhook", Action::WebhookAdd);
        self.rights.with_right_once_set_up(check, |writer, entry| {
            if writer.webhook_named(&config.name)?.is_some() {
                return Err(Error::Invalid(format!("there is already a webhook called `{}`", config.name)));
            }
            if writer.webhooks()?.len() >= MOST_WEBHOOKS {
                return Err(Error::Invalid(format!("there may be at most {MOST_WEBHOOKS} webhooks; remove one first")));
            }
            let id = fastrand::i64(1..);
            writer.audit(entry.about(describe(&config)))?;
            writer.add_webhook(id, &config)?;
            let signing_secret = signing_secret.as_ref().map_or("", |secret| secret.expose_secret());
            self.secrets.set(&secret_name(id), &format!("{} {signing_secret}", url.expose_secret().trim()).into())
        })?;
        self.events.status_changed();
        Ok(signing_secret)
    }

    /// What it has not been told yet goes with it.
    pub fn remove_webhook(&self, by: &Caller, name: &str) -> Result<()> {
        let check = PermissionCheck::new(by, Role::Admin, "removing a webhook", Action::WebhookRemove);
        let id = self.rights.with_right_once_set_up(check, |writer, entry| {
            let webhook = find(writer, name)?;
            writer.audit(entry.about(describe(&webhook.config)))?;
            writer.delete_webhook(webhook.id)?;
            Ok(webhook.id)
        })?;
        self.events.status_changed();
        self.secrets.remove(&secret_name(id))
    }

    /// Sends one message now, and never again. If it arrives, the queue need not wait for its next attempt.
    pub async fn test_webhook(&self, by: Caller, name: String) -> Result<WebhookTest> {
        let prepare = move |service: &Self| {
            let check = PermissionCheck::new(&by, Role::Admin, "testing a webhook", Action::WebhookTest);
            let webhook = service.rights.with_right_once_set_up(check, |writer, entry| {
                let webhook = find(writer, &name)?;
                writer.audit(entry.about(describe(&webhook.config)))?;
                Ok(webhook)
            })?;
            Ok((webhook.id, service.prepare(&webhook, &service.test_message())))
        };
        let (id, post) = self.blocking(prepare).await?;
        let outcome = async { post?.send().await }.await;
        let test = match outcome {
            Ok(status) => WebhookTest {
                delivered: true,
                status: Some(status),
                message: format!("Delivered: the receiver answered with status {status}."),
            },
            Err(error) => WebhookTest { delivered: false, status: error.status, message: error.message },
        };
        self.blocking(move |service| service.record_test(id, &test).map(|()| test)).await
    }

    fn record_test(&self, id: i64, test: &WebhookTest) -> Result<()> {
        self.store.write(|writer| {
            let (Some(WebhookRecord { mut state, .. }), at) = (writer.webhook(id)?, Timestamp::now()) else {
                return Ok(());
            };
            match test.delivered {
                true => state = delivered(&state, at),
                false => state.last_failure = Some(WebhookFailure { at, message: test.message.clone() }),
            }
            writer.set_webhook_state(id, &state)
        })?;
        self.events.status_changed();
        Ok(())
    }

    /// The secret is read for each message, so a keychain that was locked or a renewed certificate needs no restart.
    pub(super) fn prepare(&self, webhook: &WebhookRecord, message: &Message) -> std::result::Result<Post, SourceError> {
        let secret = self.secrets.get(&secret_name(webhook.id));
        let secret = secret.map_err(|error| SourceError::protocol(format!("Its URL could not be read: {error}.")))?;
        let secret = secret.ok_or_else(|| SourceError::protocol(SECRET_IS_MISSING))?;
        let (url, signing_secret) = secret.expose_secret().split_once(' ').unwrap_or((secret.expose_secret(), ""));
        let receiver = Receiver::new(url, webhook.config.ca_file.as_deref())?;
        match webhook.config.format {
            WebhookFormat::Slack => Ok(formats::slack(receiver, message)),
            WebhookFormat::Signed => formats::signed(receiver, message, signing_secret, Timestamp::now())
                .ok_or_else(|| SourceError::protocol("Its signing secret is damaged. Remove it, and add it again.")),
        }
    }
}

/// The secret holds the URL, a space, and the signing secret if there is one.
fn secret_name(id: i64) -> String {
    format!("webhook-{id:x}")
}

/// No URL passes for a name, so one that is given in the wrong place is neither stored nor repeated.
fn is_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || " -_#".contains(c))
        && detect::is_harmless_name(name)
}

fn checked(WebhookConfig { name, format, kinds, ca_file }: WebhookConfig) -> Result<WebhookConfig> {
    if !is_name(name.trim()) {
        return Err(Error::Invalid(format!(
            "a webhook's name must have 1 to {LONGEST_NAME} letters, digits, spaces, -, _ or #, and no value that is masked"
        )));
    }
    let kinds: Vec<_> = AlertKind::ALL.iter().copied().filter(|kind| kinds.contains(kind)).collect();
    if kinds.is_empty() {
        return Err(Error::Invalid("choose at least one kind of alert".to_owned()));
    }
    // The engine may run in another folder.
    let absolute = |file: &str| std::path::absolute(file).map_or(file.to_owned(), |path| path.display().to_string());
    let ca_file = ca_file.as_deref().map(str::trim).filter(|file| !file.is_empty()).map(absolute);
    Ok(WebhookConfig { name: name.trim().to_owned(), format, kinds, ca_file })
}

fn find(reader: &Reader, name: &str) -> Result<WebhookRecord> {
    let called = if is_name(name) { format!("called `{name}`") } else { "of that name".to_owned() };
    reader.webhook_named(name)?.ok_or_else(|| Error::NotFound(format!("there is no webhook {called}")))
}

fn describe(WebhookConfig { name, format, kinds, .. }: &WebhookConfig) -> String {
    format!("webhook {name}: {format}, for {}", kinds.iter().map(|kind| kind.as_str()).collect::<Vec<_>>().join(", "))
}
