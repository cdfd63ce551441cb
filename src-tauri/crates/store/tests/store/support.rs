use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use watchdesk_formats::documents;
use watchdesk_model::query::{Clock, Query};
use watchdesk_model::{Execution, ExecutionId, Summary, Timestamp, marked};
use watchdesk_model::{Page, PageRequest};
use watchdesk_privacy::{ClassKey, FingerprintKey, Masker, PublicKeys, Rules};
use watchdesk_store::{Arrival, Merge, Schema, Store, with_ending};

pub const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const SOURCE: &str = "import";

/// A store on a new database, and the keys for what is masked in it.
pub struct Cache {
    pub store: Store,
    pub sensitive: ClassKey,
    pub secret: ClassKey,
    masker: Masker,
    dir: TempDir,
}

pub fn id_of(run: &str) -> ExecutionId {
    if run == TRACE { ExecutionId::of_trace(run) } else { ExecutionId::of(SOURCE, run) }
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

impl Cache {
    pub fn new() -> Self {
        Self::in_dir(TempDir::new().unwrap())
    }

    /// Migrates the database that `dir` may hold.
    pub fn in_dir(dir: TempDir) -> Self {
        let (path, sensitive, secret) = (dir.path().join("watchdesk.db"), ClassKey::generate(), ClassKey::generate());
        Schema::migrate(&path).unwrap();
        let masker = Masker::new(FingerprintKey::from_hex(&"07".repeat(32).into()).unwrap());
        Self { store: Store::open(&path).unwrap(), sensitive, secret, masker, dir }
    }

    pub fn with_sample() -> Self {
        let cache = Self::new();
        cache.keep(&std::fs::read(fixture("executions.jsonl")).unwrap());
        cache
    }

    pub fn push(&self, document: Value) {
        self.keep(document.to_string().as_bytes());
    }

    pub fn push_spans(&self, service: &str, spans: &[Value]) {
        let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": service}}]});
        self.push(json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}));
    }

    fn keep(&self, input: &[u8]) {
        let (mut batch, rules, now) = (self.masker.batch(), Rules::default(), Timestamp::now());
        let mut runs = documents::read(input, &[], None).map(Result::unwrap).flat_map(|mut document| {
            // A long run comes without its steps.
            if let Some(run) = document.executions.last_mut() {
                run.steps.extend(document.packed.steps().flat_map(Result::unwrap));
            }
            document.executions
        });
        let public = PublicKeys { sensitive: self.sensitive.public(), secret: self.secret.public() };
        let kept = self.store.write(|writer| {
            runs.try_for_each(|run| {
                let (id, source) = (&id_of(&run.id), (!run.is_trace()).then(|| SOURCE.to_owned()));
                let mut masked = batch.mask(Execution { source, ..run }, &rules.everywhere());
                writer.merge(Arrival {
                    id,
                    source: None,
                    merge: Merge::Join,
                    exported: false,
                    masked: &mut masked,
                    now,
                })?;
                writer.keep_sealed(id, &batch.seal(id, &masked, public).unwrap())
            })
        });
        kept.unwrap();
    }

    /// What the engine does behind the writer.
    pub fn catch_up(&self) {
        self.catch_up_rows();
        self.store.clear_replaced_terms().unwrap();
        while let Some(batch) = self.store.read(|reader| reader.next_index_batch(false)).unwrap() {
            self.store.in_turns(|| self.store.write(|writer| writer.index(&batch))).unwrap();
        }
    }

    fn catch_up_rows(&self) {
        while self.store.read(|reader| reader.rows_are_behind()).unwrap() {
            self.store.write(|writer| writer.catch_up_rows(Timestamp::now())).unwrap();
            self.store.derive_long_runs(Timestamp::now()).unwrap();
        }
    }

    pub fn page(&self, request: &PageRequest) -> Page {
        let query = Query::parse(&request.query, Clock { now: Timestamp::now(), zone: chrono_tz::UTC }).unwrap();
        if query.terms.iter().any(|term| term.field.is_none()) {
            self.catch_up()
        } else {
            self.catch_up_rows()
        }
        self.store.read(|reader| reader.page(&query, request)).unwrap()
    }

    pub fn rows(&self, query: &str) -> Vec<Summary> {
        self.page(&PageRequest { query: query.to_owned(), limit: 1000, ..PageRequest::default() }).rows
    }

    /// The sources' ids of the matches, in alphabetical order.
    pub fn found(&self, query: &str) -> Vec<String> {
        let mut ids: Vec<_> = self.rows(query).into_iter().map(|row| row.external_id).collect();
        ids.sort();
        ids
    }

    /// The row without its time of arrival, with the head and the steps in their places in the tree.
    pub fn marked(&self, id: &str) -> Value {
        self.catch_up_rows();
        let run = self.store.read(|reader| reader.open_run(reader.stored(&id_of(id))?.unwrap())).unwrap();
        let mut shown = json!(self.store.read(|reader| reader.with_steps(&run, &run.tree.nodes)).unwrap());
        for (at, node) in run.tree.nodes.iter().enumerate() {
            shown["steps"][at]["depth"] = json!(node.depth);
            shown["steps"][at]["detached"] = json!(node.detached);
        }
        let row = json!(Summary { first_seen_at: Timestamp::from_micros(0), ..run.stored.summary });
        shown.as_object_mut().unwrap().extend(row.as_object().unwrap().clone());
        shown
    }

    /// The same in plain text.
    pub fn show(&self, id: &str) -> Value {
        serde_json::from_str(&marked::render(&self.marked(id).to_string())).unwrap()
    }

    pub fn reopened(self) -> Self {
        let (path, Self { store, sensitive, secret, masker, dir }) = (self.path(), self);
        drop(store);
        Self { store: Store::open(&path).unwrap(), sensitive, secret, masker, dir }
    }

    pub fn path(&self) -> PathBuf {
        self.dir.path().join("watchdesk.db")
    }

    /// Of the file and its log.
    pub fn bytes(&self) -> Vec<u8> {
        ["", "-wal"].map(|ending| std::fs::read(with_ending(&self.path(), ending)).unwrap_or_default()).concat()
    }

    pub fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path()).unwrap()
    }

    pub fn number(&self, sql: &str) -> i64 {
        self.sql().query_row(sql, [], |row| row.get(0)).unwrap()
    }
}
