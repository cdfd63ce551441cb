//! An export writes masks as labels. Only at the places that it lists do they become masks again.

use std::collections::HashMap;

use watchdesk_model::fields::{Part, Role};
use watchdesk_model::marked::{self, Mask};
use watchdesk_model::{Protected, pointer};

use super::Masked;

type ByPath = HashMap<String, Vec<Mask>>;

pub struct Exported(HashMap<Option<String>, ByPath>);

impl Exported {
    pub fn new(protected: Vec<Protected>) -> Self {
        let mut parts: HashMap<_, ByPath> = HashMap::new();
        for Protected { step_id, path, class, kind, fingerprint, id: _ } in protected {
            let fingerprint = fingerprint.unwrap_or_default();
            // Both end up inside a mark, which no detector reads.
            let plain_kind =
                (1..=32).contains(&kind.len()) && kind.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            if plain_kind && fingerprint.len() <= 6 && fingerprint.bytes().all(|b| b.is_ascii_hexdigit()) {
                let mask = Mask::at_source(class, &kind, &fingerprint);
                parts.entry(step_id).or_default().entry(path).or_default().push(mask);
            }
        }
        Self(parts)
    }

    pub fn of(&self, step_id: Option<&str>) -> Labels<'_> {
        Labels(if self.0.is_empty() { None } else { self.0.get(&step_id.map(str::to_owned)) })
    }
}

/// The listed places of one part.
#[derive(Clone, Copy)]
pub struct Labels<'a>(Option<&'a ByPath>);

impl Labels<'_> {
    /// `text` as marked text, if it holds a listed label.
    pub fn restore(self, path: &[String], text: &str) -> Option<String> {
        let masks = self.0?.get(&pointer(path))?;
        let escaped = marked::escape(text);
        let restored = masks.iter().fold(escaped.to_string(), |text, mask| text.replace(&mask.label(), &mask.mark()));
        (restored != escaped).then_some(restored)
    }
}

impl<T: Part + Clone> Masked<T> {
    /// This part with the stored one's text wherever that holds a sealed value and this only a mask from the source.
    pub fn keeping_sealed_values(&self, mut stored: T) -> Self {
        let place = |path: &[String], role| (marked::render(&pointer(path)).into_owned(), role == Role::Key);
        let mut sealed = HashMap::new();
        stored.visit(&mut |path: &[String], role: Role, text: &mut String| {
            if marked::masks(text).any(|mask| mask.is_sealed()) {
                sealed.insert(place(path, role), text.clone());
            }
        });
        let mut part = self.0.clone();
        part.visit(&mut |path: &[String], role: Role, text: &mut String| {
            if marked::masks(text).any(|mask| !mask.is_sealed())
                && let Some(kept) = sealed.get(&place(path, role))
            {
                text.clone_from(kept);
            }
        });
        Self(part)
    }
}
