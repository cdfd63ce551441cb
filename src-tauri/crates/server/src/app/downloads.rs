//! Exports as attachments, written as fast as the client reads.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Path, RawQuery, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Json, Router};
use futures_util::stream::{self, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_util::sync::CancellationToken;
use watchdesk_api::Cost;
use watchdesk_console::view::Failure;
use watchdesk_console::{Caller, Cancel, Console, Error, ExportFormat, Result};
use watchdesk_model::audit::AuditFilter;
use watchdesk_model::{ExecutionId, PageRequest};

use super::commands::{BODY_BYTES, parse, read_body};
use super::failure::Answer;
use super::sessions::{Person, new_id};
use super::{App, Shared};

const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_HELD: usize = 4;
/// For a client to read on, or to follow its link.
const PATIENCE: Duration = Duration::from_secs(60);

/// Says how many runs or entries it wrote. For a run's output, how many of its places are masked.
type Writing = Box<dyn FnOnce(&Console, &Caller, &mut dyn Write) -> Result<u64> + Send>;

struct Download {
    name: String,
    write: Writing,
}

impl Download {
    fn new(
        name: String,
        write: impl FnOnce(&Console, &Caller, &mut dyn Write) -> Result<u64> + Send + 'static,
    ) -> Self {
        Self { name, write: Box::new(write) }
    }
}

#[derive(Deserialize)]
struct OfList {
    list: PageRequest,
    csv: bool,
}

#[derive(Deserialize)]
struct OfAudit {
    filter: AuditFilter,
    csv: bool,
}

#[derive(Deserialize)]
struct OfRun {
    id: ExecutionId,
}

fn export_list(_: &Console, OfList { list, csv }: OfList) -> Result<Download> {
    let (format, name) = ExportFormat::of_file("executions", csv);
    Ok(Download::new(name, move |console, by, out| console.exports.export_list(by, list, format, out)?.whole()))
}

fn export_audit(_: &Console, OfAudit { filter, csv }: OfAudit) -> Result<Download> {
    let (format, name) = ExportFormat::of_file("audit", csv);
    Ok(Download::new(name, move |console, by, out| console.audit.export_audit(by, &filter, format, out)))
}

fn export_execution(_: &Console, OfRun { id }: OfRun) -> Result<Download> {
    Ok(Download::new(format!("{id}.json"), move |console, by, out| {
        console.exports.export_one(by, &id, out).map(|()| 1)
    }))
}

fn save_output(console: &Console, OfRun { id }: OfRun) -> Result<Download> {
    Ok(Download::new(console.exports.artefact(&id)?.file_name.to_owned(), move |console, by, out| {
        console.exports.export_artefact(by, &id, out).map(|masked| masked as u64)
    }))
}

pub(super) fn router() -> Router<Arc<App>> {
    let routes = [
        route("export_list", export_list),
        route("export_audit", export_audit),
        route("export_execution", export_execution),
        route("save_output", save_output),
    ];
    let router = Router::new().route("/api/download/{ticket}", get(collect));
    routes.into_iter().fold(router, |router, (path, route)| router.route(&path, route))
}

fn route<Args: DeserializeOwned + 'static>(
    command: &'static str,
    plan: fn(&Console, Args) -> Result<Download>,
) -> (String, MethodRouter<Arc<App>>) {
    let handler = move |State(app): Shared,
                        Extension(person): Extension<Arc<Person>>,
                        RawQuery(query): RawQuery,
                        body: Body| async move {
        let share = app.lanes.share(Cost::Transfer, &person.account).await?;
        let body = read_body(body, BODY_BYTES).await?;
        let turn = [share, app.lanes.turn(Cost::Transfer).await?];
        let planning =
            person.blocking(move |client| Ok((client.caller()?, plan(&client.console, parse(command, &body)?)?)));
        let (by, download) = planning.await?;
        let file = send(&person, by, download, turn).await?;
        if query.as_deref() != Some("link") {
            return Answer::Ok(file);
        }
        // A page can save only a GET's answer as it arrives.
        let ticket = new_id();
        person.downloads.lock().insert(ticket.clone(), file);
        let link = json!({"url": format!("/api/download/{ticket}")});
        tokio::spawn(async move {
            person.ended.run_until_cancelled(tokio::time::sleep(PATIENCE)).await;
            person.downloads.lock().remove(&ticket);
        });
        Ok(Json(link).into_response())
    };
    (format!("/api/{command}"), post(handler))
}

async fn collect(Extension(person): Extension<Arc<Person>>, Path(ticket): Path<String>) -> Answer {
    person.blocking(|client| client.caller().map(drop)).await?;
    let file = person.downloads.lock().remove(&ticket);
    Ok(file.ok_or_else(|| Error::NotFound("this download is used or has expired; export again".to_owned()))?)
}

/// Answers once the first chunk is written. A later failure breaks the body off, so that no part passes for the whole.
async fn send(person: &Arc<Person>, mut by: Caller, download: Download, turn: [OwnedSemaphorePermit; 2]) -> Answer {
    let Download { name, write } = download;
    let (sender, mut chunks) = mpsc::channel(CHUNKS_HELD);
    let stop = scopeguard::guard(Cancel::default(), |cancel| cancel.cancel());
    by.cancel = Cancel::clone(&stop);
    let (own, pipe) = (person.clone(), Pipe { sender, ended: person.ended.clone() });
    let writing = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        write_all(&own, &by, write, pipe)
    });
    let written = async { writing.await.unwrap_or(Err(Error::Interrupted { panicked: true })) };
    let body = match chunks.recv().await {
        None => written.await.map(|()| Body::empty())?,
        Some(first) => {
            let rest = stream::poll_fn(move |context| chunks.poll_recv(context));
            let end = stream::once(async move {
                let _stop = stop;
                written.await.map(|()| Bytes::new())
            });
            Body::from_stream(stream::iter([first]).chain(rest).map(Ok).chain(end))
        }
    };
    let kind = mime_guess::from_path(&name).first_or_octet_stream().to_string();
    let headers = [(CONTENT_TYPE, kind), (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))];
    Ok((headers, body).into_response())
}

/// The headers have gone long before the count is known, so the session hears of it in the event `export`. One that
/// broke off has neither a count nor a failure there.
fn write_all(person: &Person, by: &Caller, write: Writing, pipe: Pipe) -> Result<()> {
    let mut out = BufWriter::with_capacity(CHUNK_BYTES, pipe);
    let mut report =
        scopeguard::guard(json!({"written": null, "failure": null}), |report| person.emit("export", report));
    let outcome = match write(&person.client.console, by, &mut out) {
        Ok(written) => json!({"written": written, "failure": null}),
        // The file has all other runs, and is worth having.
        Err(error @ Error::DamagedRuns(_)) => json!({"written": null, "failure": Failure::from(error)}),
        Err(error) => {
            // Unflushed, so that an early failure can still be the answer.
            drop(out.into_parts());
            return Err(error);
        }
    };
    out.into_inner().map_err(|error| Error::Output(error.into_parts().0))?;
    *report = outcome;
    Ok(())
}

/// From the thread that writes to the response's body.
struct Pipe {
    sender: mpsc::Sender<Bytes>,
    ended: CancellationToken,
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(CHUNK_BYTES);
        let sending = self.sender.send_timeout(Bytes::copy_from_slice(&bytes[..count]), PATIENCE);
        match Handle::current().block_on(self.ended.run_until_cancelled(sending)) {
            Some(Ok(())) => Ok(count),
            _ => Err(ErrorKind::BrokenPipe.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
