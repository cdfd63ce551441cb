//! Tells a key that names a field from one that may be a value, as in `{"balances": {"Ines Varga": 12}}`.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::{Map, Value};

const LONGEST: usize = 80;
/// `line2` is a name, and `c8812` an id.
const MOST_DIGITS: usize = 2;

/// Words that fields are named with, and people are not.
const FIELD_WORDS: &str = "account action active address addresses agent amount answer api args arguments at attributes \
    author authorization bank billing birth birthday body by call card category cc city client code comment comments \
    company contact content context count country created currency customer data date default delivery description \
    destination details diagnosis display dob document email employee end error family file first from full given header \
    headers home iban id info input inputs item items key kind label language last licence license line list location mail \
    manager member message messages meta metadata method mobile name national new note notes number of old options order \
    origin output outputs owner params passport password patient payment phone postal postcode primary product profile \
    properties query question reason receiver recipient record ref reference region reply request response result results \
    role secondary sender shipping source ssn start state status street subject summary surname system tags target tax \
    telephone text ticket time title to token tool total type updated url user username value version work zip";
/// An object under one of these has an entry for each of them.
const PEOPLE: &str = "accounts attendees balances clients contacts customers employees guests members owners participants \
    passengers patients people persons recipients salaries scores staff students subscribers users";

fn words(key: &str) -> impl Iterator<Item = String> {
    let (mut spaced, mut after_lower) = (String::with_capacity(key.len()), false);
    for c in key.chars() {
        if !c.is_alphabetic() || (after_lower && c.is_uppercase()) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphabetic()));
        after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect::<Vec<_>>().into_iter()
}

/// Whether the object under `key` looks like a table with a row for each key.
pub fn is_keyed_by_data(key: &str, object: &Map<String, Value>) -> bool {
    let mut rows = object.values().map(Value::as_object);
    let has_rows_alike = match (rows.next().flatten(), rows.next().flatten()) {
        (Some(first), Some(second)) => !first.is_empty() && first.keys().eq(second.keys()),
        _ => false,
    };
    has_rows_alike
        || words(key).any(|word| word == "by" || word == "per")
        || words(key).last().is_some_and(|last| PEOPLE.split(' ').any(|word| word == last))
}

/// In doubt it is not: that only makes a path less exact.
pub fn is_field_name(key: &str, keyed_by_data: bool) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| FIELD_WORDS.split(' ').collect());
    let name = key.trim_start_matches(['_', '$', '@']);
    let is_well_formed = name.len() <= LONGEST
        && name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || "_-. ".contains(c))
        && name.split('.').all(|piece| piece.chars().filter(|c| c.is_numeric()).count() <= MOST_DIGITS);
    if !is_well_formed {
        return false;
    }
    let is_known = |word: String| KNOWN.contains(word.as_str());
    let is_capitalised = || name.split(['.', '_', '-']).any(|piece| piece.starts_with(char::is_uppercase));
    if name.contains(' ') || keyed_by_data {
        words(name).all(is_known)
    } else if !name.starts_with(char::is_lowercase) || is_capitalised() {
        // `CustomerTier` is a name, and `Ines_Varga_email` holds one.
        let is_one_piece = !name.contains(['.', '_', '-']);
        if is_one_piece { words(name).any(is_known) } else { words(name).all(is_known) }
    } else {
        true
    }
}
