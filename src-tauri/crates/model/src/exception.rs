//! Finds the exception in a stack trace.

use std::borrow::Cow;

use crate::marked;

const PYTHON_HEADER: &str = "Traceback (most recent call last)";
/// Opens the first member of a Python exception group.
const FIRST_MEMBER: &str = "+-+-";

/// An error in marked text on one line: the exception of a stack trace, and the start of anything else.
pub fn headline(error: &str) -> String {
    marked::preview(&without_stack(error))
}

pub fn without_stack(error: &str) -> Cow<'_, str> {
    in_stack(error).map_or(error.into(), Cow::Owned)
}

/// `None` if the error is no stack trace.
pub fn in_stack(error: &str) -> Option<String> {
    let in_lines = |lines: &str| lines.contains('\n').then(|| python(lines).or_else(|| at_frames(lines))).flatten();
    // It may be quoted inside another message.
    let unquoted = || error.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"");
    (in_lines(error))
        .or_else(|| error.contains("\\n").then(|| in_lines(&unquoted())).flatten())
        .or_else(|| error.lines().find_map(python_on_one_line))
}

/// Whether a word is named the way that exception classes are.
pub fn is_class(word: &str) -> bool {
    word.ends_with("Error") || word.ends_with("Exception")
}

/// The message after `KeyError:` or `socket.timeout:`, if the line starts with such a name.
pub fn message(line: &str) -> Option<&str> {
    let (name, message) = line.split_once(':').unwrap_or((line, ""));
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "._<>$".contains(c));
    (is_name && (name.contains('.') || name.contains(char::is_uppercase))).then(|| message.trim())
}

/// Of a chain it is the last exception, which is the one that was raised. Of a group it is the first member.
fn python(error: &str) -> Option<String> {
    let has_group = error.contains(FIRST_MEMBER);
    // An exception's line follows its frames, and is indented less than this.
    let mut expected: Option<usize> = None;
    // The margin of a group whose first member has ended.
    let mut passed_over: Option<usize> = None;
    let mut found: Option<String> = None;
    for line in error.lines() {
        let in_group = line.trim_start().strip_prefix(['|', '+']).filter(|_| has_group);
        let margin = in_group.map_or(0, |rest| line.len() - rest.len());
        if passed_over.is_some_and(|from| margin >= from) {
            continue;
        }
        passed_over = line.trim_start().starts_with("+--").then_some(margin).filter(|_| has_group);
        let inside = in_group.map_or(line, |rest| rest.strip_prefix(' ').unwrap_or(rest));
        let (text, indent) = (inside.trim(), inside.len() - inside.trim_start().len());
        if line.trim_start().starts_with(FIRST_MEMBER) {
            expected = Some(1);
        } else if text.contains(PYTHON_HEADER) {
            expected = Some(indent + 1);
        } else if text.starts_with("File \"") && text.contains(", line ") {
            expected = Some(indent.max(1));
        } else if !text.is_empty() && expected.is_some_and(|limit| indent < limit) && message(text).is_some() {
            (found, expected) = (Some(text.to_owned()), None);
        } else if let Some(found) = found.as_mut().filter(|found| found.ends_with(':') && !text.is_empty())
            && expected.is_none()
            && passed_over.is_none()
        {
            *found += &format!(" {text}");
        }
    }
    // A traceback that was cut short has at most the words before it.
    let before =
        || Some(error.split_once(PYTHON_HEADER)?.0.trim()).filter(|text| text.contains(':')).map(str::to_owned);
    found.or_else(before)
}

/// Logs often join a traceback's lines.
fn python_on_one_line(error: &str) -> Option<String> {
    let frames = error.rsplit_once(PYTHON_HEADER)?.1;
    let last_frame = frames.rsplit_once(", line ")?.1;
    let mut words = last_frame.match_indices(' ').map(|(at, _)| &last_frame[at + 1..]);
    let starts_with_class = |rest: &&str| {
        let word = rest.split(' ').next().unwrap_or_default();
        let is_qualified =
            |name: &str| name.rsplit_once('.').is_some_and(|(_, own)| own.starts_with(char::is_uppercase));
        let name = word.strip_suffix(':').or((rest.trim_end() == word).then_some(word));
        name.is_some_and(|name| message(name).is_some() && (is_class(name) || is_qualified(name)))
    };
    words.find(starts_with_class).map(|exception| exception.trim_end().to_owned())
}

/// JavaScript, Java and .NET write the exception first, and `at` before each frame. A wrapper often says little, so
/// the innermost cause is added.
fn at_frames(error: &str) -> Option<String> {
    let is_frame = |line: &str| {
        let place = line.trim_start().strip_prefix("at ").filter(|_| line.starts_with([' ', '\t']));
        place.is_some_and(|place| place.contains(['(', ':']))
    };
    let lines: Vec<_> = error.lines().collect();
    let (head, stack) = lines.split_at(lines.iter().position(|line| is_frame(line))?);
    // Node first quotes the line that threw, and points at it.
    let points = |line: &&str| line.trim().starts_with('^') && line.trim().chars().all(|c| c == '^');
    let head = head[head.iter().rposition(points).map_or(0, |at| at + 1)..].join("\n");
    let after_thread = head.strip_prefix("Exception in thread \"").and_then(|rest| Some(rest.split_once("\" ")?.1));
    let thrown = after_thread.unwrap_or(&head).trim();
    // Java indents the causes of suppressed exceptions.
    let mut causes = stack.iter().filter_map(|line| {
        line.strip_prefix("Caused by: ").or_else(|| line.trim_start().strip_prefix("[cause]: ")).map(str::trim)
    });
    let cause = causes.next_back().filter(|cause| !thrown.contains(cause));
    (!thrown.is_empty())
        .then(|| cause.map_or_else(|| thrown.to_owned(), |cause| format!("{thrown} (caused by {cause})")))
}
