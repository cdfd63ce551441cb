//! The values taken out of one execution.

use std::collections::{HashMap, HashSet};

use watchdesk_model::marked::{self, Mask, PLAIN_KIND};
use watchdesk_model::{Class, ExecutionId, limits};
use zeroize::Zeroizing;

use super::copies::{Field, Finder, Held, Sought, spellings};
use super::recent::Recent;
use super::turns::PastLimit;
use super::view::Reading;
use crate::seal::Sealer;
use crate::{Fingerprint, FingerprintKey, KeyError, Place, PublicKeys, Scope, SealedValue, detect};

/// Shorter values are too common to look for.
pub const SHORTEST_COPY: usize = 4;

/// Where a value's copies are masked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    Nowhere,
    /// Not in a record's own ids and names: sync, decisions and conversations go by those.
    Content,
    Everywhere,
}

impl Reach {
    /// `is_declared` if a source or a rule protects the value, and not only a detector.
    pub fn of(spreads: bool, is_declared: bool) -> Self {
        match (spreads, is_declared) {
            (false, _) => Self::Nowhere,
            (true, false) => Self::Content,
            (true, true) => Self::Everywhere,
        }
    }
}

/// A value whose copies are masked too.
pub struct Spreading {
    pub text: Zeroizing<String>,
    pub class: Class,
    pub kind: String,
    /// Of the sealed value that it is held with.
    pub variant: String,
    /// It ran over masks, which it holds as a [`super::view::View`] reads them.
    pub has_stand_ins: bool,
    pub reach: Reach,
}

struct Taken {
    mask: Mask,
    text: Zeroizing<String>,
    reach: Reach,
    /// No detector would find it at this class in a step that arrives apart.
    needs_copy_search: bool,
    /// Its marks were replaced by stricter ones, so it must not be sealed for the weaker class.
    superseded: bool,
}

pub struct Values<'a> {
    pub key: &'a FingerprintKey,
    pub recent: Option<&'a Recent>,
    pub spreading: Vec<Spreading>,
    /// Some value arrived already masked.
    pub masked_at_source: bool,
    /// Masking gives up past this many different ones, and says so in `past_limit`. What it leaves must be dropped.
    pub most_values: usize,
    pub past_limit: Option<PastLimit>,
    /// How many places have been masked.
    places: usize,
    /// The strictest class under which each spreading value was met.
    classes: HashMap<Fingerprint, Class>,
    /// Those of them that reach everywhere.
    in_names: HashSet<Fingerprint>,
    /// By variant.
    taken: HashMap<String, Taken>,
    /// What stands inside the values and may be masked in stored parts, by fingerprint.
    recognised: HashMap<String, Zeroizing<String>>,
}

impl<'a> Values<'a> {
    pub fn new(key: &'a FingerprintKey) -> Self {
        Self {
            key,
            recent: None,
            spreading: Vec::new(),
            masked_at_source: false,
            most_values: usize::MAX,
            past_limit: None,
            places: 0,
            classes: HashMap::new(),
            in_names: HashSet::new(),
            taken: HashMap::new(),
            recognised: HashMap::new(),
        }
    }

    pub fn most_places(&self) -> usize {
        self.most_values.saturating_mul(limits::PLACES_PER_VALUE)
    }

    /// Whether masking goes on, with so many more places to mask.
    pub fn has_room_for(&mut self, more: usize) -> bool {
        if self.places + more > self.most_places() {
            self.past_limit = Some(PastLimit::Places(self.most_places()));
        }
        self.past_limit.is_none()
    }

    /// Takes a value that is protected for where it stands, and gives its mark.
    pub fn take_whole(&mut self, text: &str, class: Class, kind: Option<&str>, reach: Reach) -> String {
        let mut inside = detect::find(text);
        let class = inside.iter().map(|hit| hit.class).fold(class, Class::max);
        let whole = inside.pop_if(|hit| hit.range.len() == text.trim().len() && !hit.spreads);
        // An address inside a masked sentence has no mark of its own, yet a find by value must lead here.
        for hit in inside {
            self.take(
                &hit.value,
                hit.class,
                &hit.kind,
                Reach::of(hit.spreads || spellings::is_personal(&hit.kind), false),
            );
        }
        let kind = whole.as_ref().map_or(kind.unwrap_or(PLAIN_KIND), |hit| &hit.kind);
        let found_anyway = whole.as_ref().is_some_and(|hit| hit.class == class && !spellings::is_personal(kind));
        self.take_as(text, class, kind, reach, found_anyway)
    }

    pub fn take(&mut self, text: &str, class: Class, kind: &str, reach: Reach) -> String {
        self.take_as(text, class, kind, reach, false)
    }

    fn take_as(&mut self, text: &str, class: Class, kind: &str, reach: Reach, found_anyway: bool) -> String {
        self.places += 1;
        if !self.has_room_for(0) {
            return String::new();
        }
        let fingerprint = self.key.fingerprint(text);
        let known = self.classes.get(&fingerprint).copied();
        let class = known.map_or(class, |known| known.max(class));
        let is_long = text.trim().chars().nth(SHORTEST_COPY - 1).is_some();
        let spreads = reach > Reach::Nowhere && (is_long || spellings::is_personal(kind));
        let reach = Reach::of(spreads, reach == Reach::Everywhere || is_masked_in_names(class, kind));
        let variant = self.key.variant(class, kind, text);
        if self.taken.len() >= self.most_values && !self.taken.contains_key(&variant) {
            self.past_limit = Some(PastLimit::Values(self.most_values));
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
            reach: Reach::Nowhere,
            needs_copy_search: false,
            superseded: false,
        });
        if reach > taken.reach {
            taken.reach = reach;
            self.in_names.extend((reach == Reach::Everywhere).then_some(fingerprint));
            self.classes.insert(fingerprint, class);
            let (text, variant) = (text.trim().to_owned().into(), taken.mask.variant.clone());
            self.spreading.push(Spreading { text, class, kind: kind.to_owned(), variant, has_stand_ins: false, reach });
        }
        taken.needs_copy_search |= spreads && !found_anyway;
        taken.mask.mark()
    }

    /// Has the copies of a value masked that was itself taken in stretches. `marked` holds the mark of one.
    pub fn spread_around_masks(&mut self, text: &str, marked: &str, is_declared: bool) {
        let mask = marked::masks(marked).find(|mask| self.taken.contains_key(&mask.variant));
        if let Some(taken) = mask.and_then(|mask| self.taken.get_mut(&mask.variant)) {
            let Mask { class, kind, variant, .. } = taken.mask.clone();
            taken.needs_copy_search = true;
            let reach = Reach::of(true, is_declared || is_masked_in_names(class, &kind));
            self.spreading.push(Spreading {
                text: text.trim().to_owned().into(),
                class,
                kind,
                variant,
                has_stand_ins: true,
                reach,
            });
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.taken.values().map(|taken| taken.text.as_str())
    }

    pub fn recognise(&mut self, text: &str) {
        self.recognised.insert(self.key.fingerprint(text).to_hex(), text.to_owned().into());
    }

    /// What a mask stands for, if this arrival has it in clear.
    pub fn text_of(&self, mask: &Mask) -> Option<(&str, Reading)> {
        let exact = self.taken.get(&mask.variant).map(|taken| (taken.text.as_str(), Reading::Exact));
        exact.or_else(|| Some((self.recognised.get(&mask.fingerprint)?.as_str(), Reading::Equal)))
    }

    /// Notes which of the values are copies of a secret among `held`, which `copies` finds.
    pub fn note_secrets<'h>(&mut self, held: impl Iterator<Item = &'h Held>, copies: &dyn Finder) {
        let secrets: Vec<_> = held.filter(|held| held.class == Class::Secret).collect();
        for taken in self.taken.values().filter(|taken| taken.mask.class < Class::Secret && !secrets.is_empty()) {
            let (text, fingerprint) = (taken.text.trim(), self.key.fingerprint(&taken.text));
            let is_whole = |hit: &detect::Hit| hit.class == Class::Secret && hit.range.len() == text.len();
            if secrets.iter().any(|held| held.fingerprint == fingerprint)
                || copies.find(text, Field::PROSE).iter().any(is_whole)
            {
                self.classes.insert(fingerprint, Class::Secret);
            }
        }
    }

    /// The stricter mark of a value that is masked as `sensitive` here and was met as `secret` elsewhere.
    pub fn stricter(&mut self, mask: &Mask) -> Option<String> {
        let met_as = Fingerprint::from_hex(&mask.fingerprint).and_then(|one| self.classes.get(&one).copied());
        let class = met_as.filter(|class| *class > mask.class)?;
        let same = || self.taken.values().find(|taken| taken.mask.fingerprint == mask.fingerprint);
        let text = self.taken.get(&mask.variant).or_else(same)?.text.clone();
        if let Some(weaker) = self.taken.get_mut(&mask.variant) {
            weaker.superseded = true;
        }
        Some(self.take(&text, class, &mask.kind, Reach::Nowhere))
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
            && (!held.in_names || self.in_names.contains(&held.fingerprint))
    }

    /// Whether the store must keep what finds this value's copies.
    pub fn is_held(&self, variant: &str) -> bool {
        self.taken.get(variant).is_some_and(|taken| taken.needs_copy_search && !taken.superseded)
    }

    /// Of the held values of one class.
    pub fn fingerprints_of(&self, class: Class) -> impl Iterator<Item = Fingerprint> {
        let held = self.taken.values().filter(move |taken| taken.needs_copy_search && taken.mask.class == class);
        held.filter_map(|taken| Fingerprint::from_hex(&taken.mask.fingerprint))
    }

    pub fn seal(
        &self,
        execution: &ExecutionId,
        sought: &[Sought],
        sealer: &mut Sealer,
        to: PublicKeys,
    ) -> Result<Vec<SealedValue>, KeyError> {
        let mut held: HashMap<_, Vec<_>> = HashMap::new();
        for one in sought.iter().filter(|one| self.is_held(&one.variant)) {
            held.entry(one.variant.as_str()).or_default().push(one.held.clone());
        }
        let seal = |Taken { mask, text, .. }: &Taken| {
            let (key, ciphertext) = sealer.seal(Place { execution, mask }, text, to)?;
            Ok(SealedValue {
                mask: mask.clone(),
                key,
                ciphertext,
                held: held.remove(mask.variant.as_str()).unwrap_or_default(),
                likeness: self.key.likeness(text, &mask.kind),
            })
        };
        self.taken.values().filter(|taken| !taken.superseded).map(seal).collect()
    }
}

/// Whoever found it.
fn is_masked_in_names(class: Class, kind: &str) -> bool {
    class == Class::Secret || kind == "email"
}

pub fn hint(text: &str, class: Class, kind: &str) -> String {
    let characters = || text.chars().filter(char::is_ascii_alphanumeric);
    match kind {
        _ if class == Class::Secret => String::new(),
        _ if crate::placeholder::is_placeholder(text) => Mask::PLACEHOLDER.to_owned(),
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
