//! Which masked values stand in a model call's input, what was declared of them, and so which are leaks.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::config::VisibilityRule;
use crate::marked::{self, Mask};
use crate::words;
use crate::{Step, StepKind, Treatment, Word};

/// The attributes that hold more of what a model was sent, where a span's input could not take it in.
const REQUEST_ATTRIBUTES: [&str; 7] = [
    "gen_ai.system_instructions",
    "gen_ai.input.messages",
    "gen_ai.prompt",
    "input.value",
    "llm.input_messages",
    "llm.prompts",
    "gcp.vertex.agent.llm_request",
];

/// The start of a fingerprint: enough to tell one run's values apart, and small enough to keep for every call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ValueKey(u64);

impl ValueKey {
    /// Of a value that was masked at its source and came without a fingerprint.
    const UNKNOWN: Self = Self(0);
    const DIGITS: usize = 12;

    pub fn of(mask: &Mask) -> Self {
        Self::of_hex(&mask.fingerprint)
    }

    pub fn of_hex(fingerprint: &str) -> Self {
        let digits = fingerprint.get(..Self::DIGITS).unwrap_or(fingerprint);
        u64::from_str_radix(digits, 16).map_or(Self::UNKNOWN, Self)
    }
}

pub type ValueSets = BTreeMap<String, BTreeSet<ValueKey>>;

/// What one step, or an execution's own fields, adds to the comparison.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Exposure {
    /// The values in a model call's input, by kind.
    pub seen: ValueSets,
    /// The values at declared places: under the treatment that the source gave, or a rule's [`VisibilityRule::selector`].
    pub declared: ValueSets,
}

/// Where [`Exposure::declared`] has the values that a selector finds in a model call's own input.
pub fn in_request(selector: &str) -> String {
    format!("sent {selector}")
}

/// Whether the place in a model call is part of what the model was sent.
pub fn is_sent(path: &[String]) -> bool {
    match path {
        [field, ..] if field == "input" => true,
        [field, key, ..] => field == "attributes" && is_request_attribute(key),
        _ => false,
    }
}

fn is_request_attribute(key: &str) -> bool {
    let is_under = |name: &&str| key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    REQUEST_ATTRIBUTES.iter().any(is_under)
}

/// Each mask in what the step sent to a model, as often as it stands there. A placeholder is nobody's data.
pub fn each_sent(step: &Step, mut take: impl FnMut(Mask)) {
    let mut take = |mask: Mask| {
        if mask.hint != Mask::PLACEHOLDER {
            take(mask);
        }
    };
    if step.kind != StepKind::Model {
        return;
    }
    let beside = step.attributes.iter().filter(|(key, _)| is_request_attribute(key)).map(|(_, value)| value);
    let mut open: Vec<_> = beside.chain(&step.input).collect();
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) => marked::masks(text).for_each(&mut take),
            Value::Array(items) => open.extend(items.iter().rev()),
            Value::Object(map) => {
                map.keys().flat_map(|key| marked::masks(key)).for_each(&mut take);
                open.extend(map.values().rev());
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

pub fn seen_by(step: &Step) -> ValueSets {
    let mut seen = ValueSets::new();
    each_sent(step, |mask| {
        let value = ValueKey::of(&mask);
        seen.entry(mask.kind).or_default().insert(value);
    });
    seen
}

words! {
    DeclaredBy {
        Rule = "rule",
        Source = "source",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
pub struct Declaration {
    pub treatment: Treatment,
    pub by: DeclaredBy,
}

impl Declaration {
    /// The model was not to get the real value.
    pub fn withholds(self) -> bool {
        self.treatment != Treatment::Raw
    }
}

/// The rules that hold for a source. One that names it replaces the same rule for all sources.
pub fn rules_for<'a>(rules: &'a [VisibilityRule], source: &str) -> Vec<&'a VisibilityRule> {
    let is_own = |rule: &&VisibilityRule| rule.source.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(source));
    let replaced: HashSet<_> = rules.iter().filter(is_own).map(VisibilityRule::selector).collect();
    rules
        .iter()
        .filter(|rule| is_own(rule) || (rule.source.is_none() && !replaced.contains(&rule.selector())))
        .collect()
}

/// All that is declared in one run. Of several declarations of one value, the strictest holds.
#[derive(Debug, Default)]
pub struct Declared {
    values: HashMap<ValueKey, Declaration>,
    kinds: HashMap<String, Declaration>,
}

impl Declared {
    pub fn new(rules: &[&VisibilityRule], parts: impl IntoIterator<Item = ValueSets>) -> Self {
        fn raise<K: Eq + std::hash::Hash>(all: &mut HashMap<K, Declaration>, key: K, declaration: Declaration) {
            all.entry(key).and_modify(|known| *known = declaration.max(*known)).or_insert(declaration);
        }
        let (mut declared, mut by_selector) = (Self::default(), HashMap::<String, Declaration>::new());
        for &treatment in Treatment::ALL {
            raise(&mut by_selector, treatment.to_string(), Declaration { treatment, by: DeclaredBy::Source });
        }
        for rule in rules {
            let declaration = Declaration { treatment: rule.treatment, by: DeclaredBy::Rule };
            match &rule.kind {
                Some(kind) => raise(&mut declared.kinds, kind.clone(), declaration),
                None => raise(&mut by_selector, rule.selector(), declaration),
            }
        }
        // Where a model was to get a stand-in, what it got there is taken for one.
        let real = by_selector.iter().filter(|(_, declaration)| declaration.treatment != Treatment::Pseudonymized);
        let sent: Vec<_> = real.map(|(selector, declaration)| (in_request(selector), *declaration)).collect();
        by_selector.extend(sent);
        for (selector, values) in parts.into_iter().flatten() {
            let Some(declaration) = by_selector.get(&selector) else { continue };
            let known = values.into_iter().filter(|value| *value != ValueKey::UNKNOWN);
            known.for_each(|value| raise(&mut declared.values, value, *declaration));
        }
        declared
    }

    /// What is declared of a value holds for the others of the same likeness, such as `ANNA MEIER` for `Anna Meier`.
    pub fn extend_to_spellings(&mut self, likenesses: &[(ValueKey, i64)]) {
        let mut strictest = HashMap::<i64, Option<Declaration>>::new();
        for (value, likeness) in likenesses {
            let known = strictest.entry(*likeness).or_default();
            *known = self.values.get(value).copied().max(*known);
        }
        self.values.extend(likenesses.iter().filter_map(|(value, likeness)| Some((*value, strictest[likeness]?))));
    }

    pub fn of(&self, kind: &str, value: ValueKey) -> Option<Declaration> {
        self.values.get(&value).max(self.kinds.get(kind)).copied()
    }

    pub fn withholds_any(&self) -> bool {
        self.values.values().chain(self.kinds.values()).any(|declaration| declaration.withholds())
    }

    /// Those of a call's values that it was not to get.
    pub fn leaks_in<'a>(&'a self, seen: &'a ValueSets) -> impl Iterator<Item = ValueKey> + 'a {
        let all = seen.iter().flat_map(|(kind, values)| values.iter().map(move |value| (kind, *value)));
        all.filter(|(kind, value)| self.of(kind, *value).is_some_and(Declaration::withholds)).map(|(_, value)| value)
    }
}
