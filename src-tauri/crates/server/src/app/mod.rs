//! The app for a team: the UI's pages, and under `/api/` the table of commands, events and files.

mod commands;
mod downloads;
mod events;
mod failure;
mod lanes;
mod pages;
mod sessions;
mod sign_in;
mod site;
mod throttle;
mod uploads;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use tokio_util::sync::CancellationToken;
use tower_http::set_header::SetResponseHeaderLayer;
use watchdesk_console::Console;

use self::failure::Failed;
use self::lanes::Lanes;
pub use self::pages::Files;
use self::pages::Pages;
use self::sessions::Sessions;
use self::sign_in::SignIns;
use self::site::Site;
pub use self::site::{Proxy, parse_public_url};
use crate::routes::Arrival;
use crate::{Serving, body};

const SIGN_IN: &str = "/api/sign_in";
/// The IANA name of the client's time zone, which the UI sends with each call.
const ZONE: &str = "watchdesk-zone";

const HEADERS: [(HeaderName, &str); 7] = [
    (
        CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (X_FRAME_OPTIONS, "DENY"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (CACHE_CONTROL, "no-store"),
    (REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// One for all addresses, until the listener stops.
struct App {
    console: Console,
    site: Site,
    pages: Pages,
    sessions: Sessions,
    sign_ins: SignIns,
    lanes: Lanes,
    /// Each open event stream holds a clone.
    streams: Arc<()>,
}

type Shared = State<Arc<App>>;

impl Serving {
    /// Also serves the app, under this certificate and public address. `proxies` are believed about whom they forward.
    pub fn with_app(self, console: Console, files: Files, proxies: Vec<Proxy>) -> Self {
        let site = Site::new(&self, proxies);
        Self { app: Some(Arc::new(move |stop| router(console.clone(), site.clone(), files, stop))), ..self }
    }
}

fn router(console: Console, site: Site, files: Files, stop: CancellationToken) -> Router {
    let app = Arc::new(App {
        console,
        site,
        pages: Pages::new(files),
        sessions: Sessions::new(stop.clone()),
        sign_ins: SignIns::new(),
        lanes: Lanes::new(),
        streams: Arc::default(),
    });
    tokio::spawn(stop.clone().run_until_cancelled_owned(sessions::sweep(app.clone())));
    tokio::spawn(stop.run_until_cancelled_owned(sign_in::keep_books(app.clone())));
    let router = Router::new()
        .route(SIGN_IN, post(sign_in::sign_in))
        .route("/api/events", get(events::stream))
        .route("/api/import_file", post(uploads::import_file))
        .route("/api/copy_revealed", post(commands::copy_revealed))
        .route("/api/{*command}", post(commands::call))
        .merge(downloads::router())
        .fallback(pages::serve)
        .layer(middleware::from_fn_with_state(app.clone(), admit));
    let with_header = |router: Router<Arc<App>>, (name, value): (HeaderName, &'static str)| {
        router.layer(SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value)))
    };
    HEADERS.into_iter().fold(router, with_header).with_state(app)
}

/// Guards every route, so that a new one is closed without doing anything.
async fn admit(State(app): Shared, Extension(arrival): Extension<Arrival>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let body = body::draining(&head.headers, body);
    let admitted = if head.uri.path().starts_with("/api/") {
        admit_call(&app, &mut head, &arrival).map_err(IntoResponse::into_response)
    } else {
        app.site.check_host(&head, &arrival).map_err(|why| (StatusCode::FORBIDDEN, format!("{why}\n")).into_response())
    };
    match admitted {
        Ok(()) => next.run(Request::from_parts(head, body)).await,
        Err(refusal) => refusal,
    }
}

/// Leaves the `Visit` in the request's extensions, and for all but signing in the `Person`.
fn admit_call(app: &App, head: &mut Parts, arrival: &Arrival) -> Result<(), Failed> {
    let visit = app.site.check_call(head, arrival).map_err(Failed::unauthorized)?;
    if head.uri.path() != SIGN_IN {
        let person = app.sessions.find(&visit, &head.headers).ok_or_else(Failed::no_session)?;
        if let Some(zone) = head.headers.get(ZONE).and_then(|zone| zone.to_str().ok()) {
            person.client.session.set_zone(zone);
        }
        head.extensions.insert(person);
    }
    head.extensions.insert(visit);
    Ok(())
}
