//! Finds the masked values that a source's annotations, or an admin's rules, declare a treatment for.

use watchdesk_model::config::{Masking, VisibilityRule};
use watchdesk_model::exposure::{self, ValueKey, ValueSets};
use watchdesk_model::fields::Part;
use watchdesk_model::leaves;
use watchdesk_model::marked::{self, Piece};

use crate::mask::Places;
use crate::{RuleError, Rules};

/// The visibility rules by key and by path, of every source: a trace's source is known only once its root has come.
#[derive(Default)]
pub struct DeclaredPlaces(Vec<(String, Rules)>);

impl DeclaredPlaces {
    pub fn compile(rules: &[VisibilityRule]) -> Result<Self, RuleError> {
        let each = |rule: &VisibilityRule| {
            let rules = vec![rule.masking_rule()];
            Rules::compile(&Masking { rules, ..Masking::default() }).map(|compiled| (rule.selector(), compiled))
        };
        rules.iter().filter(|rule| rule.kind.is_none()).map(each).collect::<Result<_, _>>().map(Self)
    }

    /// The values at the part's declared places, as [`watchdesk_model::exposure::Exposure`] holds them.
    pub fn values_in<T: Part + Clone>(&self, part: &T, is_model_call: bool) -> ValueSets {
        let mut declared = ValueSets::new();
        if self.0.is_empty() && part.annotations().is_empty() {
            return declared;
        }
        let annotated = Places::of(part);
        let scopes: Vec<_> = self.0.iter().map(|(selector, rules)| (selector, rules.everywhere())).collect();
        leaves::each(&mut part.clone(), |place, _, text| {
            if !text.contains(marked::OPEN) {
                return;
            }
            let mut add = |selector: &str, values: &mut dyn Iterator<Item = ValueKey>| {
                let is_sent = is_model_call && exposure::is_sent(place.path());
                let selector = || if is_sent { exposure::in_request(selector) } else { selector.to_owned() };
                values.for_each(|value| _ = declared.entry(selector()).or_default().insert(value));
            };
            let all = || marked::masks(text).map(|mask| ValueKey::of(&mask));
            if let Some(treatment) = annotated.treatment_at(place.path()) {
                add(&treatment.to_string(), &mut all());
            }
            for (selector, scope) in &scopes {
                if scope.rule_at(place.path()).is_some() {
                    add(selector, &mut all());
                    continue;
                }
                // In prose, a key names the value that follows it.
                let pairs = marked::pieces(text).zip(marked::pieces(text).skip(1));
                let mut named = pairs.filter_map(|pair| match pair {
                    (Piece::Text(before), Piece::Mask(mask)) if scope.ends_in_key(before) => Some(ValueKey::of(&mask)),
                    _ => None,
                });
                add(selector, &mut named);
            }
        });
        declared
    }
}
