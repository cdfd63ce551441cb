//! E-mail addresses, and what only looks like one.

use std::ops::Range;

/// In Chinese or Japanese the sentence runs straight into the address, so a name is of such letters or of others.
pub const PATTERN: &str = r#"(?x)
    (?: [A-Za-z0-9_À-ɏͰ-\u{1fff}] (?: [A-Za-z0-9._%+À-ɏ\u{300}-\u{1fff}-] | ['’][A-Za-z] )*
      | [\u{3040}-\u{9fff}\u{ac00}-\u{d7af}][\u{3040}-\u{9fff}\u{ac00}-\u{d7af}.]{0,7}
      | "[A-Za-z][A-Za-z0-9.\x20]*" )
    (?: [@＠] | &\#64; | \x20?[\[(](?:at|AT)[\])]\x20? )
    (?: (?: [A-Za-z0-9À-ɏ\u{300}-\u{1fff}-]+ | [\u{3040}-\u{9fff}\u{ac00}-\u{d7af}]+ ) (?: \. | \x20?[\[(](?:dot|DOT)[\])]\x20? ) )+
    (?: xn--[a-z0-9-]+ | [A-Za-z]{2,} | [Ͱ-\u{1fff}]{2,} | [\u{3040}-\u{9fff}\u{ac00}-\u{d7af}]{2,3} )
    | [a-z0-9._]+ (?:\x20dot\x20[a-z0-9]+)* \x20at\x20 [a-z0-9-]+ (?:\x20dot\x20[a-z]{2,})+"#;

/// How far around an address its command or its URL is looked for.
const REACH: usize = 256;

pub fn is_address(text: &str, found: &Range<usize>) -> bool {
    const FILES: &[&str] =
        &["png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "ts", "json", "tgz", "service", "patch"];
    let ending = text[found.clone()].rsplit('.').next().unwrap_or_default();
    let from = (found.start.saturating_sub(REACH)..found.start).find(|at| text.is_char_boundary(*at));
    let to = (found.end..text.len().min(found.end + REACH) + 1).rfind(|at| text.is_char_boundary(*at));
    let (before, after) = (&text[from.unwrap_or(found.start)..found.start], &text[found.end..to.unwrap_or(found.end)]);
    let word_after = after.split(|c: char| c.is_whitespace() || "\"'<>,\\".contains(c)).next().unwrap_or_default();
    !FILES.contains(&ending) && !is_in_url(before, word_after) && !is_remote(before, &text[found.clone()], word_after)
}

/// The `user@host` or `password@host` of a URL. In `smtp://ann@example.com:password@host` the user is an address.
fn is_in_url(before: &str, word_after: &str) -> bool {
    let userinfo = before.rsplit(|c: char| c.is_whitespace() || "/\"'<>,".contains(c)).next().unwrap_or_default();
    let Some(scheme) = before[..before.len() - userinfo.len()].strip_suffix("://") else { return false };
    if userinfo.is_empty() {
        !scheme.ends_with("mailto") && !word_after.split('/').next().is_some_and(|authority| authority.contains('@'))
    } else {
        userinfo.contains(':') && !userinfo.contains('?')
    }
}

/// A git remote, or where `ssh` and its kin connect to.
fn is_remote(before: &str, address: &str, word_after: &str) -> bool {
    let path = word_after.strip_prefix(':').unwrap_or_default().trim_end_matches(['.', ')', '`']);
    if address.starts_with("git@") || path.starts_with(['/', '~']) || path.ends_with(".git") {
        return true;
    }
    let Some(command) = before.strip_suffix(' ') else { return false };
    let command = command.rsplit(['\n', ';', '|', '&', '"', '\'', '`', '(']).next().unwrap_or_default();
    let mut words =
        command.split(' ').skip_while(|word| !["ssh", "sftp", "mosh", "ssh-copy-id", "scp", "rsync"].contains(word));
    match words.next() {
        Some("scp" | "rsync") => word_after.starts_with(':'),
        // Only options and their values stand before the target.
        Some(_) => words
            .try_fold(false, |takes_value, word| {
                (takes_value || word.starts_with('-')).then_some(word.starts_with('-'))
            })
            .is_some(),
        None => false,
    }
}
