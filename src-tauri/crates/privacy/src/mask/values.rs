//! The values taken out of one execution.

use std::collections::{HashMap, HashSet};

use watchdesk_model::marked::{Mask, PLAIN_KIND};
use watchdesk_model::{Class, ExecutionId};
use zeroize::Zeroizing;

use super::Held;
use crate::seal::Sealer;
use crate::{Fingerprint, FingerprintKey, KeyError, Place, Scope, SealedValue, detect};

/// Shorter values are too common to look for.
pub const SHORTEST_COPY: usize = 4;

/// A value whose copies are masked too.
pub struct Spreading {
    pub text: Zeroizing<String>,
    pub class: Class,
    pub kind: String,
}

struct Taken {
    mask: Mask,
    text: Zeroizing<String>,
    /// No detector would find it at this class in a step that arrives apart.
    needs_copy_search: bool,
    /// Its marks were replaced by stricter ones, so it must not be sealed for the weaker class.
    superseded: bool,
}

pub struct Values<'a> {
    pub key: &'a FingerprintKey,
    pub spreading: Vec<Spreading>,
    /// Some value arrived already masked.
    pub masked_at_source: bool,
    /// The strictest class under which each spreading value was met.
    classes: HashMap<Fingerprint, Class>,
    /// By variant.
    taken: HashMap<String, Taken>,
}

impl<'a> Values<'a> {
    pub fn new(key: &'a FingerprintKey) -> Self {
        Self { key, spreading: Vec::new(), masked_at_source: false, classes: HashMap::new(), taken: HashMap::new() }
    }

    /// Takes a value that is protected for where it stands, and gives its mark.
    pub fn take_whole(&mut self, text: &str, class: Class, kind: Option<&str>, spreads: bool) -> String {
        let mut inside = detect::find(text);
        let class = inside.iter().map(|hit| hit.class).fold(class, Class::max);
        let whole = inside.pop_if(|hit| hit.range.len() == text.trim().len() && !hit.spreads);
        // An address inside a masked sentence has no mark of its own, yet a find by value must lead here.
        for hit in inside {
            self.take(&hit.value, hit.class, &hit.kind, hit.spreads);
        }
        let kind = whole.as_ref().map_or(kind.unwrap_or(PLAIN_KIND), |hit| &hit.kind);
        let found_anyway = whole.as_ref().is_some_and(|hit| hit.class == class);
        self.take_as(text, class, kind, spreads, found_anyway)
    }

    pub fn take(&mut self, text: &str, class: Class, kind: &str, spreads: bool) -> String {
        self.take_as(text, class, kind, spreads, false)
    }

    fn take_as(&mut self, text: &str, class: Class, kind: &str, spreads: bool, found_anyway: bool) -> String {
        let fingerprint = self.key.fingerprint(text);
        let known = self.classes.get(&fingerprint).copied();
        let class = known.map_or(class, |known| known.max(class));
        let spreads = spreads && text.trim().chars().nth(SHORTEST_COPY - 1).is_some();
        let variant = self.key.variant(class, kind, text);
        if spreads && (known != Some(class) || !self.taken.contains_key(&variant)) {
            self.classes.insert(fingerprint, class);
            self.spreading.push(Spreading { text: text.trim().to_owned().into(), class, kind: kind.to_owned() });
        }
        let taken = self.taken.entry(variant.clone()).or_insert_with(|| Taken {
            mask: Mask {
                class,
                kind: kind.to_owned(),
                fingerprint: fingerprint.to_hex(),
                variant,
                hint: hint(text, class, kind),
            },
            text: text.to_owned().into(),
            needs_copy_search: false,
            superseded: false,
        });
        taken.needs_copy_search |= spreads && !found_anyway;
        taken.mask.mark()
    }

    /// The stricter mark of a value that is masked as `sensitive` here and was met as `secret` elsewhere.
    pub fn stricter(&mut self, mask: &Mask, held_as: Option<Class>) -> Option<String> {
        let met_as = Fingerprint::from_hex(&mask.fingerprint).and_then(|one| self.classes.get(&one).copied());
        let class = met_as.max(held_as).filter(|class| *class > mask.class)?;
        let same = || self.taken.values().find(|taken| taken.mask.fingerprint == mask.fingerprint);
        let text = self.taken.get(&mask.variant).or_else(same)?.text.clone();
        if let Some(weaker) = self.taken.get_mut(&mask.variant) {
            weaker.superseded = true;
        }
        Some(self.take(&text, class, &mask.kind, false))
    }

    pub fn any(&self) -> bool {
        self.masked_at_source || !self.taken.is_empty()
    }

    /// A false hit, unless the source protects the same value.
    pub fn is_allowed(&self, text: &str, scope: &Scope) -> bool {
        scope.has_allowed() && {
            let fingerprint = self.key.fingerprint(text);
            scope.allows(fingerprint) && !self.classes.contains_key(&fingerprint)
        }
    }

    pub fn spreads_as(&self, held: &Held) -> bool {
        self.classes.get(&held.fingerprint).is_some_and(|class| *class >= held.class)
    }

    pub fn adds_to(&self, held: &[Held]) -> bool {
        let held: HashSet<_> = held.iter().map(|held| (held.fingerprint.to_hex(), held.class)).collect();
        let mut searched = self.taken.values().filter(|taken| taken.needs_copy_search && !taken.superseded);
        searched.any(|taken| !held.contains(&(taken.mask.fingerprint.clone(), taken.mask.class)))
    }

    pub fn seal(&self, execution: &ExecutionId, sealer: &mut Sealer) -> Result<Vec<SealedValue>, KeyError> {
        let seal = |Taken { mask, text, needs_copy_search, .. }: &Taken| {
            let (key, ciphertext) = sealer.seal(Place { execution, mask }, text)?;
            let copy_length = needs_copy_search.then(|| text.trim().len());
            Ok(SealedValue { mask: mask.clone(), key, ciphertext, copy_length })
        };
        self.taken.values().filter(|taken| !taken.superseded).map(seal).collect()
    }
}

pub fn hint(text: &str, class: Class, kind: &str) -> String {
    let characters = || text.chars().filter(char::is_ascii_alphanumeric);
    match kind {
        _ if class == Class::Secret => String::new(),
        "email" => {
            let domain = text.rsplit_once('@').map_or("", |(_, domain)| domain);
            domain
                .chars()
                .take_while(|c| c.is_alphanumeric() || matches!(c, '.' | '-'))
                .flat_map(char::to_lowercase)
                .collect()
        }
        "card" | "iban" | "phone" => characters().skip(characters().count().saturating_sub(4)).collect(),
        _ => String::new(),
    }
}
