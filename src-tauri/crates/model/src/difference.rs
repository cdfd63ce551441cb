//! Where two payloads differ.

use serde_json::Value;

use crate::marked::{self, Piece};

type Side<'a> = Option<&'a Value>;

/// Calls `each` with the path and both sides of every place below which they are not both objects or both lists.
pub fn side_by_side(before: Side, after: Side, each: &mut impl FnMut(&[String], Side, Side)) {
    walk(&mut Vec::new(), before, after, each);
}

fn walk(path: &mut Vec<String>, before: Side, after: Side, each: &mut impl FnMut(&[String], Side, Side)) {
    let mut inside = |key: String, before, after| {
        path.push(key);
        walk(path, before, after, each);
        path.pop();
    };
    match (before, after) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            keys.for_each(|key| inside(key.clone(), old.get(key), new.get(key)));
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            (0..old.len().max(new.len())).for_each(|index| inside(index.to_string(), old.get(index), new.get(index)));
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
