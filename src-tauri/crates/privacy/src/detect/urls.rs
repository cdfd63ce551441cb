//! Passwords and tokens in URLs. People do not escape them, so a password may hold `@`, `/`, `?` and `#`.

use std::ops::Range;

use super::names;

pub const PATTERN: &str = r#"(?x) ://[^\s"'<>]*@[^\s"'<>]+
    | [A-Za-z0-9]:([^\s"'<>:]+)@(?:tcp|unix)\(
    | [?&](?:sig|X-Amz-Signature)=([A-Za-z0-9%+/_=-]{16,})"#;

/// The secrets in a match of [`PATTERN`], which may be several URLs with no space between them.
pub fn secrets(text: &str, found: Range<usize>) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    if let Some(urls) = text[found.clone()].strip_prefix("://") {
        let mut start = found.start + "://".len();
        for url in urls.split("://") {
            let scheme = &text[..start - "://".len()];
            let is_web = ["http", "https", "ws", "wss", "file", "s3", "gs", "docker", "oci"]
                .iter()
                .any(|web| scheme.ends_with(web));
            secrets.extend(secret(url, is_web).map(|range| start + range.start..start + range.end));
            secrets.extend(signature(url).map(|range| start + range.start..start + range.end));
            start += url.len() + "://".len();
        }
    } else {
        secrets.push(found);
    }
    secrets.retain(|range| !names::is_placeholder(&text[range.clone()]));
    secrets
}

fn signature(url: &str) -> Option<Range<usize>> {
    let start = ["?sig=", "&sig=", "X-Amz-Signature="].iter().find_map(|name| Some(url.find(name)? + name.len()))?;
    let length = url[start..].bytes().take_while(|b| b.is_ascii_alphanumeric() || b"%+/_=-".contains(b)).count();
    (length >= 16).then_some(start..start + length)
}

/// `url` is what follows the scheme. The path of a web address often holds a colon or an `@` of its own.
fn secret(url: &str, is_web: bool) -> Option<Range<usize>> {
    let first_at = url.find('@')?;
    let user = &url[..first_at];
    if user.len() >= 16 && user.bytes().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-')) {
        return Some(0..first_at);
    }
    let colon = url.find(':')?;
    let after_port = url[colon + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = (1..=5).contains(&(url.len() - colon - 1 - after_port.len()))
        && after_port.starts_with(['/', '?', '#', ',', ';', '\\', ')'])
        && (is_web || colon > first_at || url[colon..first_at].contains(['=', ',', '\\']));
    let is_in_path = url[..colon].contains(['?', '#', '[', '=', ',']) || (is_web && url[..colon].contains(['/', '\\']));
    if is_port || is_in_path {
        return None;
    }
    let first = colon + url[colon..].find('@')?;
    let is_query = |(at, sign): &(usize, &str)| {
        *sign == "\\"
            || url[first + at + 1..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_').starts_with('=')
    };
    let end = url[first..].match_indices(['?', ';', '\\']).find(is_query).map_or(url.len(), |(at, _)| first + at);
    let signs = || url[first..end].match_indices('@').map(|(at, _)| first + at);
    let mut before_hosts = signs().filter(|at| starts_with_host(&url[at + 1..end]));
    let before_host = if is_web { before_hosts.next() } else { before_hosts.next_back() };
    let before_name =
        || signs().rfind(|at| url[at + 1..].starts_with(|c: char| c.is_alphanumeric() || "[/${".contains(c)));
    Some(colon + 1..before_host.or_else(before_name)?)
}

/// A host that no piece of a password is likely to resemble.
fn starts_with_host(text: &str) -> bool {
    let length = text.bytes().take_while(|b| b.is_ascii_alphanumeric() || b".-_:".contains(b)).count();
    let host = text[..length].trim_end_matches(['.', ':']);
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let has_domain = host.rsplit_once('.').is_some_and(|(_, last)| last.bytes().all(|b| b.is_ascii_lowercase()));
    let is_known = has_port || has_domain || host == "localhost" || host.parse::<std::net::Ipv4Addr>().is_ok();
    is_known && !text[length..].starts_with(['@', '!', '$', '%', '*', '+', '^'])
}
