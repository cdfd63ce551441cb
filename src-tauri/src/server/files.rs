//! Uploads and downloads. Only the person's own choice in a dialog names a file of this computer.

use std::io::Write;
use std::path::Path;

use futures_util::stream;
use reqwest::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Body, Method};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use watchdesk_console::Error;
use watchdesk_console::view::ImportReport;
use watchdesk_model::ExecutionId;

use super::Server;
use crate::failure::Answer;

const CHUNK_BYTES: usize = 1 << 20;

/// A run's output.
pub struct Output {
    /// To suggest. It has no folder.
    pub file_name: String,
    pub bytes: Vec<u8>,
}

impl Server {
    /// It fails if the file does not arrive whole.
    pub async fn download(&self, route: &str, args: &Value, out: &mut dyn Write) -> Answer<()> {
        let mut response = self.send(route, self.request(Method::POST, route, true)?.json(args), false).await?;
        while let Some(chunk) = self.chunk(&mut response).await? {
            out.write_all(chunk.as_ref()).map_err(Error::Output)?;
        }
        Ok(())
    }

    pub async fn output(&self, id: &ExecutionId) -> Answer<Output> {
        const ROUTE: &str = "save_output";
        let response =
            self.send(ROUTE, self.request(Method::POST, ROUTE, true)?.json(&json!({"id": id})), false).await?;
        let header = response.headers().get(CONTENT_DISPOSITION).and_then(|value| value.to_str().ok());
        let is_plain = |name: &&str| {
            name.starts_with(char::is_alphanumeric)
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let named = header.and_then(|value| value.split('"').nth(1)).filter(is_plain);
        let file_name = named.unwrap_or("output.txt").to_owned();
        Ok(Output { file_name, bytes: self.read(response).await? })
    }

    /// `progress` hears how many bytes have been sent, and of how many.
    pub async fn upload(
        &self,
        path: &Path,
        progress: impl Fn(u64, u64) + Send + Sync + 'static,
    ) -> Answer<ImportReport> {
        const ROUTE: &str = "import_file";
        let unreadable = |cause| Error::File { path: path.display().to_string(), cause };
        let found = tokio::fs::metadata(path).await.map_err(unreadable)?;
        if !found.is_file() {
            return Err(
                Error::Invalid("only files can be sent to a server; choose those in the folder".to_owned()).into()
            );
        }
        let (file, size) = (tokio::fs::File::open(path).await.map_err(unreadable)?, found.len());
        let chunks = stream::try_unfold((file.take(size), 0, progress), move |(mut file, sent, progress)| async move {
            progress(sent, size);
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            let read = file.read_buf(&mut chunk).await? as u64;
            Ok::<_, std::io::Error>((read > 0).then_some((chunk, (file, sent + read, progress))))
        });
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let request = self.request(Method::POST, ROUTE, true)?.query(&[("name", name)]);
        let request = request.header(CONTENT_TYPE, "application/octet-stream").header(CONTENT_LENGTH, size);
        let response = self.send(ROUTE, request.body(Body::wrap_stream(chunks)), true).await?;
        self.parse(&self.read(response).await?)
    }
}
