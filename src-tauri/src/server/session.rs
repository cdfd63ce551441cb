//! The session on a server. It is kept in memory only, and the page never sees it.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderValue, SET_COOKIE};
use secrecy::{ExposeSecret, SecretString};

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    #[default]
    SignedOut,
    Open,
    /// By the server, and not by the person.
    Ended,
}

#[derive(Default)]
pub struct Session {
    pub standing: Standing,
    /// Counts the sign-ins.
    pub number: u64,
    cookies: BTreeMap<String, SecretString>,
}

impl Session {
    pub(super) fn begin(&mut self, answer: &HeaderMap) {
        let pairs =
            answer.get_all(SET_COOKIE).iter().filter_map(|set| set.to_str().ok()?.split(';').next()?.split_once('='));
        let cookies = pairs.map(|(name, value)| (name.trim().to_owned(), value.trim().into())).collect();
        *self = Self { standing: Standing::Open, number: self.number + 1, cookies };
    }

    pub(super) fn leave(&mut self) {
        *self = Self { number: self.number, ..Self::default() };
    }

    /// Whether the session with this number was still open. A late refusal says nothing of a later one.
    pub(super) fn end(&mut self, number: u64) -> bool {
        let was_open = self.standing == Standing::Open && self.number == number;
        if was_open {
            *self = Self { standing: Standing::Ended, number, cookies: BTreeMap::new() };
        }
        was_open
    }

    pub(super) fn cookie_header(&self) -> Option<HeaderValue> {
        let pairs: Vec<_> =
            self.cookies.iter().map(|(name, value)| format!("{name}={}", value.expose_secret())).collect();
        let mut header = HeaderValue::try_from(pairs.join("; ")).ok().filter(|_| !pairs.is_empty())?;
        header.set_sensitive(true);
        Some(header)
    }
}
