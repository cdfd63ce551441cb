//! A query, as it comes through a shell.

use std::ffi::OsString;

use watchdesk_model::Word;
use watchdesk_model::query::{Field, quoted};

#[derive(clap::Args)]
pub struct QueryArgs {
    /// Such as 'status:failed agent:"refund desk" since:7d -tool:search chargeback'
    #[arg(value_name = "QUERY")]
    parts: Vec<String>,
}

impl QueryArgs {
    pub fn text(&self) -> String {
        match self.parts.as_slice() {
            [whole] => whole.trim_start().to_owned(),
            parts => parts.iter().map(|part| requoted(part.trim_start())).collect::<Vec<_>>().join(" "),
        }
    }
}

/// Puts back the quotes that the shell took from one term, as in `agent:"refund desk" status:failed`.
fn requoted(part: &str) -> String {
    let (sign, term) = part.split_at(usize::from(part.starts_with('-')));
    let is_term = |word: &str| word.starts_with('-') || word.contains(':');
    let later_words: Vec<_> = term.split_whitespace().skip(1).collect();
    if later_words.is_empty() || term.contains('"') || later_words.into_iter().any(is_term) {
        return part.to_owned();
    }
    let is_field = |name: &str| match name.split_once('.') {
        Some((field, _)) => Field::parse(field).is_some_and(Field::has_key),
        None => Field::parse(name).is_some(),
    };
    match term.split_once(':') {
        Some((name, values)) if is_field(name) => {
            format!("{sign}{name}:{}", values.split(',').map(quoted).collect::<Vec<_>>().join(","))
        }
        _ => format!("{sign}{}", quoted(term)),
    }
}

/// Sets a space before each negated term, so that it is not read as an option.
///
/// clap's `allow_hyphen_values` would also swallow every real option after the query.
pub fn shield_negations(args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut args: Vec<_> = args.collect();
    let (mut takes_query, mut is_directory) = (None, false);
    for arg in args.iter_mut().skip(1) {
        let text = arg.to_str().unwrap_or_default();
        if std::mem::replace(&mut is_directory, text == "--data-dir") || text.starts_with("--") || text == "-h" {
            continue;
        }
        if *takes_query.get_or_insert(matches!(text, "list" | "stats" | "problems" | "export" | "inventory"))
            && text.starts_with('-')
        {
            *arg = format!(" {text}").into();
        }
    }
    args
}
