//! Masks a part that stands by itself, such as a request or a decision.

use watchdesk_model::Classification;
use watchdesk_model::fields::{Part, Role};
use watchdesk_model::marked;

use super::places::Places;
use super::values::Values;
use super::whole::Whole;
use super::{Batch, MaskedExecution};
use crate::Scope;

impl<'a> Batch<'a> {
    /// Masks a part that is in clear.
    pub fn mask_part<T: Part>(&self, mut part: T, scope: &Scope) -> MaskedExecution<'a, T> {
        part.visit(&mut |_: &[String], _: Role, text: &mut String| {
            if text.contains(marked::OPEN) {
                *text = marked::escape(text).into_owned();
            }
        });
        let classified = part.classifications().to_vec();
        self.mask_part_as(part, &classified, scope, true)
    }

    /// Masks what is left to mask in a part that is marked text.
    pub fn mask_marked_part<T: Part>(
        &self,
        part: T,
        classified: &[Classification],
        scope: &Scope,
    ) -> MaskedExecution<'a, T> {
        self.mask_part_as(part, classified, scope, false)
    }

    fn mask_part_as<T: Part>(
        &self,
        mut part: T,
        classified: &[Classification],
        scope: &Scope,
        is_new: bool,
    ) -> MaskedExecution<'a, T> {
        let mut values = Values::new(&self.masker.key);
        part.visit(&mut Whole::new(Places::classified(classified), None, scope, &mut values));
        let mut masked = MaskedExecution::new(part, values, is_new);
        masked.scan(scope);
        masked
    }
}
