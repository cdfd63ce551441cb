//! `POST /api/import_file?name=NAME`: imports the body as it arrives.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_LENGTH;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use futures_util::stream::{self, StreamExt, TryStreamExt};
use http_body_util::{BodyExt, Limited};
use serde::Deserialize;
use tokio_util::io::{StreamReader, SyncIoBridge};
use tower_http::timeout::TimeoutBody;
use watchdesk_api::{Cost, import_reporting};
use watchdesk_console::Error;

use super::Shared;
use super::failure::Answer;
use super::sessions::Person;

const MOST_BYTES: u64 = 4 << 30;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
pub struct Upload {
    name: Option<String>,
}

pub(super) async fn import_file(
    State(app): Shared,
    Extension(person): Extension<Arc<Person>>,
    upload: Result<Query<Upload>, QueryRejection>,
    headers: HeaderMap,
    body: Body,
) -> Answer {
    let Query(Upload { name }) = upload.map_err(|_| Error::Invalid("the query may give one `name`".to_owned()))?;
    let name = name.unwrap_or_else(|| "the upload".to_owned());
    let bytes = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if bytes > Some(MOST_BYTES) {
        let advice = "an upload may have 4 GiB; compress the file, or run `watchdesk import` on the server";
        return Err(Error::TooLarge(advice.to_owned()).into());
    }
    let turn = [app.lanes.share(Cost::Transfer, &person.account).await?, app.lanes.turn(Cost::Transfer).await?];

    let body = TimeoutBody::new(LONGEST_SILENCE, Limited::new(body, MOST_BYTES.try_into().unwrap_or(usize::MAX)));
    let chunks = body.into_data_stream().map_err(io::Error::other).take_until(person.ended.clone().cancelled_owned());
    // An upload that was cut off must not read as a file that ends there.
    let ended = person.ended.clone();
    let cut = stream::once(async move { ended.is_cancelled().then(|| Err(io::Error::other("the session ended"))) });
    let file = SyncIoBridge::new(StreamReader::new(chunks.chain(cut.filter_map(std::future::ready)).boxed()));

    let own = person.clone();
    let importing = person.blocking(move |client| {
        let _turn = turn;
        client.console.audit.record_import(&client.caller()?)?;
        let ingest = &client.console.ingest;
        Ok(import_reporting(
            |progress| ingest.import_stream(&name, bytes, file, progress),
            |report| own.emit("import", report),
        ))
    });
    Ok(Json(importing.await?).into_response())
}
