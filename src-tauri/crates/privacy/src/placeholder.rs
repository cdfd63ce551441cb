//! Recognises what a platform writes in the place of a value that it has withheld.

use std::sync::LazyLock;

use regex::Regex;

/// Only beyond doubt, since a real value that passed for one could leak unnoticed.
pub(crate) fn is_placeholder(text: &str) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let withheld = r"(?i:redacted|masked|removed|hidden|withheld|anonymi[sz]ed)";
        let thing =
            "(?:PERSON|NAME|CUSTOMER|USER|EMAIL|PHONE|ADDRESS|LOCATION|CARD|CREDIT|ACCOUNT|IBAN|DATE|DOB|SSN|PII)";
        let label = format!(r"(?:{thing}|{withheld})(?:_[A-Z]+)*");
        let pattern =
            format!(r"^(?:[\[<{{]+{label}(?:[_ -]?\d{{1,4}})?[\]>}}]+|{label}_\d{{1,2}}|{withheld}|\*{{3,}})$");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    PLACEHOLDER.is_match(text.trim())
}
