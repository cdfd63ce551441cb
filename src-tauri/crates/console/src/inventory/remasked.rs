//! A stored execution with other rules applied, which knows the masks that they added.

use std::collections::{HashMap, HashSet};

use watchdesk_model::fields::{Part, Role};
use watchdesk_model::leaves::{self, Place};
use watchdesk_model::marked::{self, Mask, Piece};
use watchdesk_model::{Execution, ExecutionId, Step, Summary};
use watchdesk_privacy::{Masker, Rules};

/// How often each mask stands in a part.
type Masks = HashMap<Mask, usize>;

pub struct Remasked {
    pub id: ExecutionId,
    /// Otherwise it has more steps of the run before.
    pub is_first: bool,
    pub source: String,
    pub agent: Option<String>,
    pub provider: Option<String>,
    /// Not a trace's, which holds only copies from its steps.
    head: Option<(Execution, Masks)>,
    steps: Vec<(Step, Masks)>,
}

pub enum Content<'a> {
    /// It is masked in the store.
    Stored(&'a Mask),
    /// It is in clear in the store, and these rules mask it.
    Added(&'a Mask),
    /// Some of this string stays in clear.
    Text(&'a str),
}

/// A name for a report. Even a fingerprint would say which value it is.
pub fn anonymous(name: &str) -> String {
    marked::render_with(&marked::preview(name), |mask| format!("[masked:{}]", mask.kind)).into_owned()
}

fn masks(part: &mut dyn Part) -> Masks {
    let mut all = Masks::new();
    part.visit(&mut |_: &[String], _: Role, text: &mut String| {
        marked::masks(text).for_each(|mask| *all.entry(mask).or_default() += 1);
    });
    all
}

fn contents(part: &mut dyn Part, mut stored: Masks, mut take: impl FnMut(&Place, Content)) {
    leaves::each(part, |place, role, text| {
        let mut has_text = false;
        for piece in marked::pieces(text) {
            match piece {
                Piece::Text(plain) => has_text |= plain.contains(char::is_alphanumeric),
                Piece::Mask(mask) => match stored.get_mut(&mask).filter(|left| **left > 0) {
                    Some(left) => {
                        *left -= 1;
                        take(place, Content::Stored(&mask));
                    }
                    None => take(place, Content::Added(&mask)),
                },
            }
        }
        if has_text && role == Role::Text {
            take(place, Content::Text(text));
        }
    });
}

impl Remasked {
    pub fn new(masker: &Masker, rules: &Rules, row: &Summary, mut whole: Execution, is_first: bool) -> Self {
        let services = whole.steps.iter().filter_map(|step| step.span.as_ref()?.service.clone());
        let sources: HashSet<_> = services.chain([row.source.clone()]).collect();
        let in_head = masks(&mut whole);
        let in_steps: Vec<_> = whole.steps.iter_mut().map(|step| masks(step)).collect();
        let masked = masker.batch().mask_stored(whole, &rules.of(&sources));
        let head = &*masked.head;
        Self {
            id: row.id.clone(),
            is_first,
            source: head.source.as_deref().map_or_else(|| row.source.clone(), anonymous),
            agent: head.agent.as_deref().map(anonymous).filter(|name| !name.is_empty()),
            provider: head.provider.clone(),
            head: (is_first && !head.is_trace()).then(|| (head.clone(), in_head)),
            steps: masked.steps.iter().map(|step| (**step).clone()).zip(in_steps).collect(),
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().map(|(step, _)| step)
    }

    /// `take` gets the index of the step, or none for the run's own fields.
    pub fn each(self, mut take: impl FnMut(Option<usize>, &Place, Content)) {
        if let Some((mut head, stored)) = self.head {
            contents(&mut head, stored, |place, content| take(None, place, content));
        }
        for (at, (mut step, stored)) in self.steps.into_iter().enumerate() {
            contents(&mut step, stored, |place, content| take(Some(at), place, content));
        }
    }
}
