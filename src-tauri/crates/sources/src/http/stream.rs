//! A call that is never repeated, and whose answer is a stream of server-sent events.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::Response;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sse_stream::SseStream;
use watchdesk_formats::dense::Restored;
use watchdesk_model::limits::DOCUMENT_BYTES;

use super::errors::Route;
use super::{Failed, Http, body};
use crate::SourceError;

const EVENT_STREAM: &str = "text/event-stream";
const UNNAMED: &str = "message";

pub struct Event {
    /// `message` if it has none.
    pub name: String,
    pub data: String,
    route: Route,
}

impl Event {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, SourceError> {
        body::parse(self.data.as_bytes(), &self.route)
    }
}

/// The source has taken the call, so an error from here never means that it had no effect.
pub struct Events(BoxStream<'static, Result<Event, SourceError>>);

impl Events {
    /// `None` once the source has ended the stream. Comments and events without data are skipped.
    pub async fn next(&mut self) -> Result<Option<Event>, SourceError> {
        self.0.try_next().await
    }
}

impl Http {
    /// Posts exactly once, as `post_once` does. Only a long silence ends the wait.
    /// An answer that is no stream reads as one unnamed event.
    pub async fn stream_once(&self, path: &[&str], query: &[(&str, String)], body: &Value) -> Result<Events, Failed> {
        let url = self.url(path).map_err(Failed::NoEffect)?;
        let request = self.streaming.post(url).header(ACCEPT, EVENT_STREAM).query(query).json(&Restored(body));
        Ok(self.events_of(self.send_once(request).await?))
    }

    pub fn events_of(&self, response: Response) -> Events {
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let streams = kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with(EVENT_STREAM));
        let route = self.route.clone();
        Events(if streams { events(response, route) } else { stream::once(whole(response, route)).boxed() })
    }
}

async fn whole(mut response: Response, route: Route) -> Result<Event, SourceError> {
    let bytes = body::read(&mut response, &route).await?;
    Ok(Event { name: UNNAMED.to_owned(), data: String::from_utf8_lossy(&bytes).into_owned(), route })
}

fn events(response: Response, route: Route) -> BoxStream<'static, Result<Event, SourceError>> {
    // The parser has no limit of its own.
    let unparsed = Arc::new(AtomicUsize::new(0));
    let chunks = stream::try_unfold((response, route.clone(), unparsed.clone()), |state| async move {
        let (mut response, route, unparsed) = state;
        let Some(chunk) = response.chunk().await.map_err(|error| route.unreachable(&error))? else { return Ok(None) };
        if unparsed.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() > DOCUMENT_BYTES {
            let message = format!("{} sent an event past the limit of {} MiB.", route.host, DOCUMENT_BYTES >> 20);
            return Err(SourceError { too_large: true, ..SourceError::protocol(message) });
        }
        Ok(Some((chunk, (response, route, unparsed))))
    });
    // The last frame may lack its blank line.
    let chunks = chunks.chain(stream::iter([Ok("\n\n".into())]));
    let read = move |frame: Result<sse_stream::Sse, sse_stream::Error>| {
        unparsed.store(0, Ordering::Relaxed);
        std::future::ready(match frame {
            Ok(frame) => frame.data.map(|data| {
                Ok(Event { name: frame.event.unwrap_or_else(|| UNNAMED.to_owned()), data, route: route.clone() })
            }),
            Err(error) => Some(Err(broken(&error, &route))),
        })
    };
    SseStream::from_bytes_stream(chunks).filter_map(read).boxed()
}

fn broken(error: &sse_stream::Error, route: &Route) -> SourceError {
    let own = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<SourceError>());
    own.cloned().unwrap_or_else(|| {
        SourceError::protocol(format!("{} sent a stream of events that cannot be read.", route.host))
    })
}
