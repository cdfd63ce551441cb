//! Reads and inflates a request's body within the limits.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::http::header::{CONTENT_LENGTH, EXPECT};
use axum::http::{HeaderMap, StatusCode};
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use futures_util::{StreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};
use watchdesk_model::limits::DOCUMENT_BYTES;

use crate::grpc::{self, PREFIX_BYTES, Prefix};
use crate::reply::Refusal;

/// For all bodies in flight together, as sent.
pub const MEMORY_BYTES: usize = 4 * DOCUMENT_BYTES;
/// Counted for each body before any of it has come, which bounds the streams that send nothing.
const OVERHEAD_BYTES: usize = 8 << 10;
const SILENCE: Duration = Duration::from_secs(20);
const WHOLE_BODY: Duration = Duration::from_secs(120);
const DRAIN: Duration = Duration::from_secs(5);
const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// The body is the message.
    Http,
    /// The body is a prefix and the message.
    Grpc,
}

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Deflate,
}

/// A body as it was sent.
pub struct Received {
    bytes: Vec<u8>,
    compression: Option<Compression>,
    _memory: OwnedSemaphorePermit,
}

impl Received {
    pub async fn read(
        headers: &HeaderMap,
        body: Body,
        framing: Framing,
        memory: &Arc<Semaphore>,
    ) -> Result<Self, Refusal> {
        let (encoding, limit) = match framing {
            Framing::Http => ("Content-Encoding", DOCUMENT_BYTES),
            Framing::Grpc => (grpc::ENCODING, PREFIX_BYTES + DOCUMENT_BYTES),
        };
        let compression = compression(headers, encoding)?;
        let within_limit = |length: usize| if length > limit { Err(too_large("")) } else { Ok(length) };
        let length = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
        let mut declared = within_limit(length.unwrap_or(0))?;
        let take = |bytes: usize| memory.clone().try_acquire_many_owned(bytes as u32).map_err(|_| Refusal::busy());
        let (mut chunks, deadline) = (body.into_data_stream(), Instant::now() + WHOLE_BODY);
        let (mut bytes, mut held) = (Vec::new(), take(OVERHEAD_BYTES)?);
        // Not 408, on which an exporter would drop its data.
        let stalled = |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the body did not arrive in time");
        while let Some(chunk) =
            timeout_at(deadline.min(Instant::now() + SILENCE), chunks.next()).await.map_err(stalled)?
        {
            let chunk = chunk.map_err(|_| cut_short())?;
            let arrived = within_limit(bytes.len() + chunk.len())?;
            held.merge(take(chunk.len())?);
            // Growing it leaves copies behind, but room is not made on a sender's word alone.
            if arrived >= declared / 16 {
                bytes.reserve_exact(declared.saturating_sub(bytes.len()));
            }
            bytes.extend_from_slice(&chunk);
            if framing == Framing::Grpc
                && let Some(prefix) = Prefix::read(&bytes)?
            {
                declared = within_limit(prefix.length.saturating_add(PREFIX_BYTES))?;
            }
        }
        let received = Self { bytes, compression, _memory: held };
        match framing {
            Framing::Http => Ok(received),
            Framing::Grpc => received.without_prefix(),
        }
    }

    fn without_prefix(mut self) -> Result<Self, Refusal> {
        let prefix = Prefix::read(&self.bytes)?.ok_or_else(cut_short)?;
        self.bytes.drain(..PREFIX_BYTES);
        let bad = |message| Err(Refusal::new(StatusCode::BAD_REQUEST, message));
        match self.bytes.len().cmp(&prefix.length) {
            Ordering::Less => Err(cut_short()),
            Ordering::Greater => bad("the call has more than one message"),
            Ordering::Equal if prefix.is_compressed && self.compression.is_none() => {
                bad("the message is compressed, but `grpc-encoding` does not say how")
            }
            // A client may leave a message as it is, such as a short one.
            Ordering::Equal => Ok(Self { compression: self.compression.filter(|_| prefix.is_compressed), ..self }),
        }
    }

    /// Whether reading it costs less than handing it to another thread.
    pub fn is_small(&self) -> bool {
        self.compression.is_none() && !self.bytes.starts_with(&GZIP_MAGIC) && self.bytes.len() <= OVERHEAD_BYTES
    }

    /// Blocks.
    pub fn inflated(self) -> Result<Vec<u8>, Refusal> {
        let inflated = match self.inflated_within(DOCUMENT_BYTES)?.ok_or_else(|| too_large(" after inflating"))? {
            Cow::Owned(inflated) => Some(inflated),
            Cow::Borrowed(_) => None,
        };
        Ok(inflated.unwrap_or(self.bytes))
    }

    /// Blocks. `None` if it is larger than `most`.
    pub fn inflated_within(&self, most: usize) -> Result<Option<Cow<'_, [u8]>>, Refusal> {
        // A `.gz` file may be posted as it is. It is inflated here, so that the limit holds for it too.
        let compression = self.compression.or(self.bytes.starts_with(&GZIP_MAGIC).then_some(Compression::Gzip));
        let bytes = match compression.filter(|_| !self.bytes.is_empty()) {
            Some(compression) => Cow::Owned(inflate(&self.bytes, compression, most + 1)?),
            None => Cow::Borrowed(self.bytes.as_slice()),
        };
        if bytes.starts_with(&GZIP_MAGIC) {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, "the body is compressed more than once"));
        }
        Ok((bytes.len() <= most).then_some(bytes))
    }
}

/// Reads on through a body that is dropped early. A sender that is cut off while writing never sees the refusal.
pub fn draining(headers: &HeaderMap, body: Body) -> Body {
    struct Rest {
        chunks: Option<BodyDataStream>,
        is_coming: bool,
    }
    impl Drop for Rest {
        fn drop(&mut self) {
            if let Some(chunks) = self.chunks.take().filter(|_| self.is_coming)
                && let Ok(runtime) = tokio::runtime::Handle::try_current()
            {
                runtime.spawn(async {
                    timeout(DRAIN, chunks.take_while(|one| std::future::ready(one.is_ok())).count()).await
                });
            }
        }
    }
    // With `Expect`, nothing is sent until the body is first read.
    let rest = Rest { chunks: Some(body.into_data_stream()), is_coming: !headers.contains_key(EXPECT) };
    Body::from_stream(stream::unfold(rest, |mut rest| async {
        let next = rest.chunks.as_mut()?.next().await;
        rest.is_coming = matches!(next, Some(Ok(_)));
        Some((next?, rest))
    }))
}

fn compression(headers: &HeaderMap, header: &str) -> Result<Option<Compression>, Refusal> {
    let name = headers.get(header).map(|name| name.as_bytes().trim_ascii().to_ascii_lowercase());
    match name.as_deref() {
        None | Some(b"" | b"identity") => Ok(None),
        Some(b"gzip") => Ok(Some(Compression::Gzip)),
        Some(b"deflate") => Ok(Some(Compression::Deflate)),
        Some(_) => Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("`{header}` must be gzip or deflate"))),
    }
}

/// Not by a middleware: tower-http reads only the first member of a gzip stream, and inflates outside the workers.
fn inflate(bytes: &[u8], compression: Compression, most: usize) -> Result<Vec<u8>, Refusal> {
    let (name, decoder): (_, Box<dyn Read>) = match compression {
        Compression::Gzip => ("gzip", Box::new(MultiGzDecoder::new(bytes))),
        Compression::Deflate => ("deflate", Box::new(ZlibDecoder::new(bytes))),
    };
    // A large one would leave copies behind as it grows. Room that is never written takes no memory.
    let mut inflated = Vec::with_capacity(if most > DOCUMENT_BYTES { most } else { 0 });
    match decoder.take(most as u64).read_to_end(&mut inflated) {
        Ok(_) => Ok(inflated),
        Err(error) => Err(Refusal::new(StatusCode::BAD_REQUEST, format!("the body is not valid {name}: {error}"))),
    }
}

fn cut_short() -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, "the body is cut short")
}

fn too_large(when: &str) -> Refusal {
    let message = format!("the body is larger than the limit of {} MiB{when}", DOCUMENT_BYTES >> 20);
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}
