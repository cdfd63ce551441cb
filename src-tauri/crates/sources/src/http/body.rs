//! Reads an answer within the published limits.

use reqwest::Response;
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use watchdesk_model::limits::{DOCUMENT_BYTES, JSON_DEPTH};
use watchdesk_model::source::SourceErrorKind;

use super::errors::Route;
use crate::SourceError;

const LONGEST_CODE: usize = 64;

pub(super) async fn read(response: &mut Response, route: &Route) -> Result<Vec<u8>, SourceError> {
    let too_large = || {
        let message = format!("{} sent an answer past the limit of {} MiB.", route.host, DOCUMENT_BYTES >> 20);
        SourceError { too_large: true, ..SourceError::new(SourceErrorKind::Protocol, message) }
    };
    if response.content_length().is_some_and(|length| length > DOCUMENT_BYTES as u64) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| route.unreachable(&error))? {
        if bytes.len() + chunk.len() > DOCUMENT_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// The answer's status is not a success.
pub(super) async fn refusal(mut response: Response, route: &Route) -> SourceError {
    #[derive(serde::Deserialize)]
    struct Coded {
        error: String,
    }
    let refused = route.refused(&response);
    let coded = read(&mut response, route).await.and_then(|bytes| parse::<Coded>(&bytes, route));
    SourceError { code: coded.ok().map(|coded| coded.error).filter(|code| code.len() <= LONGEST_CODE), ..refused }
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8], route: &Route) -> Result<T, SourceError> {
    let failed = |what: String| SourceError::new(SourceErrorKind::Protocol, format!("{} {what}", route.host));
    if bytes.trim_ascii_start().starts_with(b"<") {
        return Err(failed(
            "answered with a web page and not JSON. Check that the address is the API's, with no sign-in page before it."
                .to_owned(),
        ));
    }
    if is_too_deep(bytes) {
        return Err(failed(format!("sent JSON nested past the limit of {JSON_DEPTH} levels.")));
    }
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    reader.disable_recursion_limit();
    // The parser's own message may quote the answer, so only its position is passed on.
    T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value)).map_err(|error| {
        let what = if error.classify() == Category::Data { "JSON of an unexpected shape" } else { "invalid JSON" };
        let (line, column) = (error.line(), error.column());
        failed(format!("sent {what} (line {line}, column {column}). Check the source's address and kind."))
    })
}

fn is_too_deep(json: &[u8]) -> bool {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    json.iter().any(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > JSON_DEPTH
    })
}
