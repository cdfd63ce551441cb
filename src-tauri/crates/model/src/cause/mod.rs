//! What failures of one kind have in common.

mod pattern;

pub use self::pattern::{pattern, without_names};
use crate::{exception, marked};

const LONGEST: usize = 120;

fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// An error in marked text as plain text, without what differs from run to run: its stack, ids, numbers and
/// masked values.
pub fn cause(error: &str) -> String {
    let error = exception::without_stack(error);
    let plain = marked::render_with(&error, |mask| format!("[{}]", mask.kind));
    let (mut cause, mut rest) = (String::new(), plain.trim());
    while let Some(first) = rest.chars().next() {
        let (run, after) = rest.split_at(rest.find(|c| in_word(c) != in_word(first)).unwrap_or(rest.len()));
        // A 429 and a 503 are two causes.
        let is_status = run.len() == 3 && run.parse().is_ok_and(|code: u16| (400..600).contains(&code));
        if is_status || exception::is_class(run) || !run.contains(|c: char| c.is_ascii_digit()) {
            cause += run;
        } else if cause.ends_with("#.") || cause.ends_with("#,") || cause.ends_with("#:") {
            cause.pop();
        } else {
            cause.push('#');
        }
        rest = after;
    }
    cause.chars().take(LONGEST).collect()
}
