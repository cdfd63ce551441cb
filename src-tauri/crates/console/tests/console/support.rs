use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_console::{Caller, Console, Encoding, Options};
use watchdesk_model::query::Clock;
use watchdesk_model::{PageRequest, Summary, Timestamp};

pub const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";

/// A console on a new data directory.
pub struct Desk {
    pub console: Console,
    pub dir: TempDir,
}

impl std::ops::Deref for Desk {
    type Target = Console;

    fn deref(&self) -> &Console {
        &self.console
    }
}

pub fn options(dir: &Path) -> Options {
    Options { data_dir: Some(dir.to_owned()), ..Options::default() }
}

/// Nobody signed in, in UTC.
pub fn utc() -> Caller {
    Caller::at(Clock { now: Timestamp::now(), zone: chrono_tz::UTC })
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../tests/fixtures").join(name)
}

/// A span of [`TRACE`] that starts `id` seconds into 10 March 2026 and takes a second.
pub fn span(id: u64, parent: Option<u64>, attributes: Value) -> Value {
    let value = |value: &Value| match value {
        Value::Number(number) => json!({"intValue": number}),
        Value::String(text) => json!({"stringValue": text}),
        other => json!({"stringValue": other.to_string()}),
    };
    let attributes: Vec<_> =
        attributes.as_object().unwrap().iter().map(|(k, v)| json!({"key": k, "value": value(v)})).collect();
    let nanos = |seconds: u64| format!("{}000000000", 1_773_100_800 + seconds);
    json!({
        "traceId": TRACE, "spanId": format!("{id:016x}"), "parentSpanId": parent.map(|id| format!("{id:016x}")).unwrap_or_default(),
        "name": format!("span {id}"), "startTimeUnixNano": nanos(id), "endTimeUnixNano": nanos(id + 1), "attributes": attributes,
    })
}

impl Desk {
    pub fn new() -> Self {
        let dir = TempDir::new().unwrap();
        Self { console: Console::open(options(dir.path())).unwrap(), dir }
    }

    pub fn with_sample() -> Self {
        let desk = Self::new();
        assert_eq!(
            desk.ingest.push_executions(&std::fs::read(fixture("executions.jsonl")).unwrap(), None).unwrap().executions,
            4
        );
        desk
    }

    pub fn push(&self, document: Value) {
        assert_eq!(self.ingest.push_executions(document.to_string().as_bytes(), None).unwrap().rejections, []);
    }

    pub fn push_spans(&self, service: &str, spans: &[Value]) {
        let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": service}}]});
        let request = json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]});
        assert_eq!(self.ingest.push_otlp(request.to_string().as_bytes(), Encoding::Json).unwrap().rejections, []);
    }

    pub fn rows(&self, query: &str) -> Vec<Summary> {
        self.browse
            .list(&utc(), &PageRequest { query: query.to_owned(), limit: 1000, ..PageRequest::default() })
            .unwrap()
            .rows
    }

    /// The sources' ids of the matches, in alphabetical order.
    pub fn found(&self, query: &str) -> Vec<String> {
        let mut ids: Vec<_> = self.rows(query).into_iter().map(|row| row.external_id).collect();
        ids.sort();
        ids
    }

    /// What `show --json` prints, without the time of arrival.
    pub fn show(&self, id: &str) -> Value {
        let mut shown = self.exports.rendered(&self.browse.resolve(id).unwrap()).unwrap().json().unwrap();
        shown.as_object_mut().unwrap().shift_remove("first_seen_at");
        shown
    }

    pub fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.dir.path().join("watchdesk.db")).unwrap()
    }

    /// Whether any file holds `text` in any letter case, as it is or inside a compressed frame, live or deleted.
    pub fn holds(&self, text: &str) -> bool {
        // Read by another process: closing a descriptor of the database here would drop SQLite's locks.
        let files = walkdir::WalkDir::new(self.dir.path())
            .into_iter()
            .map(Result::unwrap)
            .filter(|file| file.file_type().is_file() && file.file_name() != "reserve");
        let mut bytes =
            std::process::Command::new("cat").args(files.map(|file| file.into_path())).output().unwrap().stdout;
        let starts =
            bytes.windows(4).enumerate().filter(|(_, magic)| *magic == [0x28, 0xb5, 0x2f, 0xfd]).map(|(at, _)| at);
        let frame = |at: usize| {
            zstd::decode_all(&bytes[at..at + zstd::zstd_safe::find_frame_compressed_size(&bytes[at..]).ok()?]).ok()
        };
        let loose: Vec<u8> = starts.filter_map(frame).flatten().collect();
        bytes.extend(loose);
        for body in
            self.sql().prepare("SELECT * FROM (SELECT body FROM parts UNION ALL SELECT ask FROM requests UNION ALL SELECT decision FROM requests) WHERE body NOT NULL").unwrap().query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap()
        {
            bytes.extend(zstd::decode_all(&*body.unwrap()).unwrap());
        }
        String::from_utf8_lossy(&bytes).to_lowercase().contains(&text.to_lowercase())
    }
}
