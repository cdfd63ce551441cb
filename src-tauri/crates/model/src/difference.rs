//! Where two payloads differ.

use serde_json::Value;

use crate::alignment::{self, Pair};
use crate::marked::{self, Piece};

type Side<'a> = Option<&'a Value>;

/// Calls `each` with the path and both sides of every place below which they are not both objects or both lists.
pub fn side_by_side(before: Side, after: Side, each: &mut impl FnMut(&[String], Side, Side)) {
    walk(&mut Vec::new(), before, after, false, each);
}

/// [`side_by_side`] for the payloads of two runs. Lists are aligned by content, and generated ids are left out.
/// A path has an item's index in `ours`, if it is there.
pub fn aligned(ours: Side, theirs: Side, each: &mut impl FnMut(&[String], Side, Side)) {
    walk(&mut Vec::new(), ours, theirs, true, each);
}

fn walk(path: &mut Vec<String>, before: Side, after: Side, aligns: bool, each: &mut impl FnMut(&[String], Side, Side)) {
    let mut inside = |key: String, before, after| {
        path.push(key);
        walk(path, before, after, aligns, each);
        path.pop();
    };
    match (before, after) {
        (Some(whole @ Value::Object(old)), Some(Value::Object(new))) => {
            let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            let keys = keys.filter(|key| !(aligns && alignment::is_generated_id(whole, key)));
            keys.for_each(|key| inside(key.clone(), old.get(key), new.get(key)));
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            let by_position = (0..old.len().max(new.len())).map(|index| [Some(index); 2]);
            let pairs: Vec<Pair> = if aligns { alignment::of_lists(old, new) } else { by_position.collect() };
            for [one, other] in pairs {
                let index = one.or(other).unwrap_or_default();
                inside(index.to_string(), one.and_then(|at| old.get(at)), other.and_then(|at| new.get(at)));
            }
        }
        _ => each(path, before, after),
    }
}

/// Whether two marked texts stand for the same. `None` if that hangs on a mask that has no fingerprint.
pub fn same_text(one: &str, other: &str) -> Option<bool> {
    let (mut one, mut other, mut certain) = (marked::pieces(one), marked::pieces(other), true);
    loop {
        match (one.next(), other.next()) {
            (None, None) => return certain.then_some(true),
            (Some(Piece::Text(one)), Some(Piece::Text(other))) if one == other => {}
            // An import has only the first digits.
            (Some(Piece::Mask(one)), Some(Piece::Mask(other)))
                if one.fingerprint.starts_with(&other.fingerprint)
                    || other.fingerprint.starts_with(&one.fingerprint) =>
            {
                certain &= !one.fingerprint.is_empty() && !other.fingerprint.is_empty();
            }
            _ => return Some(false),
        }
    }
}
