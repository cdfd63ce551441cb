//! A message as Slack takes it, and as signed JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, Mac};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use sha2::{Digest, Sha256};
use watchdesk_model::{Timestamp, Word};
use watchdesk_privacy::random_hex;
use watchdesk_sources::SourceError;
use watchdesk_sources::http::webhook::Receiver;

use super::composing::Message;

const SECRET_PREFIX: &str = "whsec_";
/// Slack refuses a whole message in which one block's text is longer.
const LONGEST_BLOCK: usize = 3000;

/// A call that is ready to leave.
pub(super) struct Post {
    receiver: Receiver,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Post {
    /// Gives the status of a success.
    pub async fn send(self) -> Result<u16, SourceError> {
        self.receiver.post(self.headers, self.body).await
    }
}

/// Names stand only in a `plain_text` block, in which Slack reads no markup. `text` is for notifications, and is
/// searched for addresses to link whatever the message says, so it has only our own words.
pub(super) fn slack(receiver: Receiver, message: &Message) -> Post {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let (title, link) = (&message.title, format!("<{}|Open in Watchdesk>", escaped(&message.link)));
    let markup = |text: &str| json!({"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": true}});
    let mut names = String::new();
    for name in message.names.iter().map(|name| escaped(name)) {
        if names.len() + name.len() < LONGEST_BLOCK {
            names += &format!("{name}\n");
        }
    }
    let names = (!names.is_empty())
        .then(|| json!({"type": "section", "text": {"type": "plain_text", "text": names.trim_end(), "emoji": false}}));
    let blocks: Vec<_> =
        [Some(markup(&format!("*{title}*"))), names, Some(markup(&link))].into_iter().flatten().collect();
    let body =
        json!({"text": format!("{title}. {link}"), "blocks": blocks, "unfurl_links": false, "unfurl_media": false});
    Post { receiver, headers: Vec::new(), body: body.to_string() }
}

/// 256 random bits, written as Standard Webhooks' libraries read them.
pub(super) fn new_signing_secret() -> SecretString {
    format!("{SECRET_PREFIX}{}", STANDARD.encode(Sha256::digest(random_hex().expose_secret()))).into()
}

/// As Standard Webhooks describes. The signature covers the attempt's time, so a receiver can refuse a replay.
pub(super) fn signed(receiver: Receiver, message: &Message, secret: &str, now: Timestamp) -> Option<Post> {
    let Message { id, kind, at, count, title, names, link } = message;
    let data = json!({"count": count, "title": title, "names": names, "link": link});
    let body = json!({"type": kind.map_or("test", Word::as_str), "timestamp": at, "data": data}).to_string();
    let seconds = now.utc().timestamp();
    let key = STANDARD.decode(secret.strip_prefix(SECRET_PREFIX)?).ok()?;
    let mac = Hmac::<Sha256>::new_from_slice(&key).ok()?.chain_update(format!("{id}.{seconds}.{body}"));
    let signature = format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes()));
    let headers =
        vec![("webhook-id", id.clone()), ("webhook-timestamp", seconds.to_string()), ("webhook-signature", signature)];
    Some(Post { receiver, headers, body })
}
