//! The UI's own files. They are the same for everyone and hold no data, so they need no session.

use std::io::Read;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use flate2::Compression;
use flate2::read::GzEncoder;
use quick_cache::sync::Cache;

use super::Shared;

const INDEX: &str = "index.html";
/// The names below it have a hash of the content in them.
const ASSETS: &str = "assets/";
const MOST_FILES: usize = 1024;

/// Gives the content of the file at a path without a leading slash.
pub type Files = fn(&str) -> Option<&'static [u8]>;

pub struct Pages {
    files: Files,
    /// Compressed once, or anyone could keep a core busy. By the content's address, since a path has many spellings.
    compressed: Cache<usize, Bytes>,
}

impl Pages {
    pub fn new(files: Files) -> Self {
        Self { files, compressed: Cache::new(MOST_FILES) }
    }

    async fn gzipped(&self, content: &'static [u8]) -> Option<Bytes> {
        let compress = move || {
            let mut bytes = Vec::new();
            GzEncoder::new(content, Compression::default()).read_to_end(&mut bytes).map(|_| Bytes::from(bytes))
        };
        let compressing = async { tokio::task::spawn_blocking(compress).await? };
        self.compressed.get_or_insert_async(&content.as_ptr().addr(), compressing).await.ok()
    }
}

/// Every place in the UI has a URL, and the page reads it.
pub(super) async fn serve(State(app): Shared, method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let asset = uri.path().strip_prefix('/').filter(|path| path.starts_with(ASSETS));
    let path = asset.unwrap_or(INDEX);
    let Some(content) = (app.pages.files)(path).filter(|_| method.is_safe()) else {
        return (StatusCode::NOT_FOUND, "there is no such file\n").into_response();
    };
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    let content_type = [(CONTENT_TYPE, kind.to_string())];
    if asset.is_none() {
        return (content_type, content).into_response();
    }
    let kept = [(CACHE_CONTROL, "public, max-age=31536000, immutable"), (VARY, "accept-encoding")];
    let accepted = headers.get(ACCEPT_ENCODING).and_then(|accepted| accepted.to_str().ok()).unwrap_or_default();
    let takes_gzip = accepted.split(',').any(|encoding| encoding.trim() == "gzip");
    if takes_gzip
        && matches!(kind.subtype().as_str(), "javascript" | "css")
        && let Some(gzipped) = app.pages.gzipped(content).await
    {
        return (content_type, kept, [(CONTENT_ENCODING, "gzip")], gzipped).into_response();
    }
    (content_type, kept, content).into_response()
}
