//! Compares names whatever their letter case, and however their accents are encoded.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

/// Equal for texts that are a canonical caseless match, as Unicode defines it. Accents still count.
pub fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfd().default_case_fold().nfc().collect() }
}

/// Whether `text` folds to `folded`. A filter may ask this of a million rows, so ASCII allocates nothing.
pub fn folds_to(text: &str, folded: &str) -> bool {
    if text.is_ascii() { text.eq_ignore_ascii_case(folded) } else { fold(text) == folded }
}

/// The first spelling of each name, in alphabetical order.
pub fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut by_fold = std::collections::BTreeMap::new();
    for name in names {
        by_fold.entry(fold(&name)).or_insert(name);
    }
    by_fold.into_values().collect()
}

/// Equal for the keys `userId`, `user_id` and `user.id`.
pub fn letters(key: &str) -> String {
    key.chars().filter(|c| !"_-. ".contains(*c)).map(|c| c.to_ascii_lowercase()).collect()
}
