//! `POST /api/COMMAND`: the table of commands.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use axum_extra::extract::CookieJar;
use http_body_util::LengthLimitError;
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;
use watchdesk_api::{Command, Cost};
use watchdesk_console::{Cancel, Error};
use watchdesk_model::Role;

use super::failure::Answer;
use super::sessions::{Person, SESSION_COOKIE};
use super::site::Visit;
use super::{App, Shared};

pub const BODY_BYTES: usize = 2 << 20;
/// A price table is the largest argument.
const ADMINS_BODY_BYTES: usize = 32 << 20;
const BODY_TIME: Duration = Duration::from_secs(60);
/// A page that takes longer is begun again among the figures, so that it keeps no quick one waiting.
const PAGE_TIME: Duration = Duration::from_secs(1);
const FIGURES_TIME: Duration = Duration::from_secs(60);
/// Besides `touch`, these put off the idle end. A page calls most others by itself, while nobody is there.
const BY_A_PERSON: [&str; 4] = ["decide", "refuse_all", "start_run", "reveal"];

pub(super) async fn call(
    State(app): Shared,
    Extension(person): Extension<Arc<Person>>,
    Extension(visit): Extension<Visit>,
    uri: Uri,
    body: Body,
) -> Answer {
    let command = Command::named(uri.path().strip_prefix("/api/").unwrap_or_default())?;
    let answering = answer(&app, &person, command, body);
    // A change that has begun is answered, also if it ends the session.
    let json = if command.cost() == Cost::Small { answering.await } else { person.while_signed_in(answering).await }?;
    // Only at signing out: the late answer of an earlier session must not take away the next one's cookie.
    let cleared = (command.name == "lock").then(|| {
        let mut cookie = visit.cookie(SESSION_COOKIE, String::new());
        cookie.make_removal();
        CookieJar::new().add(cookie)
    });
    Ok((cleared, [(CONTENT_TYPE, "application/json")], json).into_response())
}

async fn answer(app: &App, person: &Arc<Person>, command: &'static Command, body: Body) -> Answer<String> {
    let mut cost = command.cost();
    let mut share = app.lanes.share(cost, &person.account).await?;
    let is_admin = *person.role.borrow() == Role::Admin;
    let body = read_body(body, if is_admin { ADMINS_BODY_BYTES } else { BODY_BYTES }).await?;
    loop {
        let (turn, cancel) = ([share, app.lanes.turn(cost).await?], Cancel::default());
        // Dropping the request stops a query. Nothing stops a change half way.
        let is_query = cost != Cost::Small || command.needs.is_none();
        let _stop = is_query.then(|| scopeguard::guard(cancel.clone(), |cancel| cancel.cancel()));
        let mut running = pin!(run(person, command, body.clone(), cancel.clone(), turn));
        let patience = match cost {
            Cost::Page => PAGE_TIME,
            Cost::Figures => FIGURES_TIME,
            _ => return running.await,
        };
        if let Ok(outcome) = timeout(patience, &mut running).await {
            return outcome;
        }
        cancel.cancel();
        match running.await {
            Ok(json) => return Ok(json),
            Err(_) if cost == Cost::Page => cost = Cost::Figures,
            Err(_) => return Err(Error::TooLarge("this took over a minute; choose fewer runs".to_owned()).into()),
        }
        share = app.lanes.share(cost, &person.account).await?;
    }
}

/// The turn lasts as long as the work, also after its caller has gone.
async fn run(
    person: &Arc<Person>,
    command: &'static Command,
    body: Bytes,
    cancel: Cancel,
    turn: [OwnedSemaphorePermit; 2],
) -> Answer<String> {
    let own = person.clone();
    let work = person.blocking(move |client| {
        let _turn = turn;
        if BY_A_PERSON.contains(&command.name) {
            client.console.access.touch(&client.session)?;
        }
        client.call(command.name, parse(command.name, &body)?, cancel, &|event, progress| own.emit(event, progress))
    });
    work.await
}

/// The page has the clipboard, so it gets the value once more, after the copy is recorded.
pub async fn copy_revealed(Extension(person): Extension<Arc<Person>>) -> Answer {
    let value = person.blocking(|client| client.console.reveals.copy_revealed(&client.session)).await?;
    Ok(Json(value.expose_secret()).into_response())
}

pub async fn read_body(body: Body, most: usize) -> Answer<Bytes> {
    match timeout(BODY_TIME, axum::body::to_bytes(body, most)).await.map(|read| read.map_err(axum::Error::into_inner)) {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err(Error::TooLarge(format!("the arguments may take {} KiB", most >> 10)).into())
        }
        _ => Err(Error::Invalid("the arguments did not arrive whole".to_owned()).into()),
    }
}

/// No body means no arguments.
pub fn parse<T: DeserializeOwned>(command: &str, body: &[u8]) -> watchdesk_console::Result<T> {
    let json = if body.is_empty() { b"{}" } else { body };
    serde_json::from_slice(json).map_err(|error| Error::Invalid(format!("the command {command}: {error}")))
}
