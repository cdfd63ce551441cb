//! `GET /api/events`: tells a page when to ask again. What all sessions hear carries no data.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::stream::{self, Stream, StreamExt};
use tokio::sync::broadcast::error::RecvError;
use tokio::time::sleep;
use watchdesk_console::Changes;

use super::failure::{Answer, Failed};
use super::sessions::Person;
use super::{App, Shared};

/// Keeps proxies from closing the stream, and lets the page notice a dead one.
const PING_EVERY: Duration = Duration::from_secs(15);

/// Events that share a pace. Each makes every page ask again, so the more pages there are, the longer the rest after it.
struct Topic {
    /// The event for what has moved between two readings, if anything has.
    event: fn(&Changes, &Changes) -> Option<&'static str>,
    rest_per_stream_ms: u64,
    rest_ms: (u64, u64),
}

impl Topic {
    /// Someone is waiting on a request, so only a flood is held back, and by well under a second.
    const fn urgent(event: fn(&Changes, &Changes) -> Option<&'static str>) -> Self {
        Self { event, rest_per_stream_ms: 8, rest_ms: (40, 400) }
    }

    /// Uneven, so that pages which heard of one change together drift apart.
    fn rest(&self, streams: usize) -> Duration {
        let longest = (self.rest_per_stream_ms * streams as u64).clamp(self.rest_ms.0, self.rest_ms.1);
        Duration::from_millis(fastrand::u64(longest * 3 / 4..=longest))
    }
}

const TOPICS: &[Topic] = &[
    Topic::urgent(|was, now| (was.requests != now.requests).then_some("inbox")),
    Topic::urgent(|was, now| (was.starts != now.starts).then_some("starts")),
    Topic::urgent(|was, now| (was.viewers != now.viewers).then_some("viewers")),
    Topic {
        // At `changed` a page reads the status too.
        event: |was, now| {
            if was.executions != now.executions {
                Some("changed")
            } else {
                (was.status != now.status).then_some("status")
            }
        },
        rest_per_stream_ms: 50,
        rest_ms: (250, 5000),
    },
];

fn named(name: &str) -> Event {
    Event::default().event(name).data("null")
}

/// It ends with the session, or when the role changes, so that the page looks again at who it is.
pub(super) async fn stream(State(app): Shared, Extension(person): Extension<Arc<Person>>) -> Answer {
    let mut role = person.role.subscribe();
    person.blocking(|client| client.caller().map(drop)).await?;
    let open = person.streams.clone().try_acquire_owned();
    let held = (open.map_err(|_| Failed::too_many("open pages", PING_EVERY))?, app.streams.clone());

    let pings = stream::unfold(Duration::ZERO, |wait| async move {
        sleep(wait).await;
        Some((Event::default().comment("ping"), PING_EVERY))
    });
    let own = stream::unfold(person.events.subscribe(), |mut events| async move {
        loop {
            match events.recv().await {
                Ok(event) => return Some((event, events)),
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return None,
            }
        }
    });
    let shared = TOPICS.iter().map(|topic| follow(app.clone(), topic).boxed());
    let ended = person.ended.clone();
    let over = async move {
        let _held = held;
        ended.run_until_cancelled(role.changed()).await;
    };
    let events = stream::select(stream::select(pings, own), stream::select_all(shared)).take_until(over);
    let events = events.chain(stream::iter([named("status")])).map(Ok::<_, Infallible>);
    // nginx would hold the events back until its buffer is full.
    Ok(([("x-accel-buffering", "no")], Sse::new(events)).into_response())
}

/// Gives an event as soon as something moves, and then rests.
fn follow(app: Arc<App>, topic: &'static Topic) -> impl Stream<Item = Event> + Send {
    let mut changes = app.console.events.changes();
    let seen = *changes.borrow_and_update();
    stream::unfold((app, changes, seen, Duration::ZERO), move |(app, mut changes, seen, rest)| async move {
        sleep(rest).await;
        let now = *changes.wait_for(|now| (topic.event)(&seen, now).is_some()).await.ok()?;
        let rest = topic.rest(Arc::strong_count(&app.streams) - 1);
        Some((named((topic.event)(&seen, &now)?), (app, changes, now, rest)))
    })
}
