//! Says what an input that cannot be read seems to be, and what to do about it. It never quotes the input.

use std::sync::LazyLock;

use regex::bytes::RegexSet;
use serde_json::{Map, Value};

use super::Refused;

const OPENING: &str = "not in a known format: it seems to be";
const TRACES: &str =
    "import traces, such as OTLP or a download from Jaeger, Zipkin, Tempo, Langfuse, MLflow or Phoenix";
const UNPACK: &str = "unpack it first, since only gzip is read compressed";
const AS_CSV: &str = "if it holds an export of Langfuse, MLflow or Phoenix, import the original or save it as CSV";
const AS_LINES: &str = "export it again as JSON Lines or CSV";
const SEND: &str = "point the program's OTLP exporter at Watchdesk, or save the spans as OTLP/JSON";

/// A pattern in the first bytes, what has it, and what to do.
const BEGINNINGS: &[(&str, &str, &str)] = &[
    (r"\APK\x03\x04(?s:.)*(?:xl/|opendocument\.spreadsheet)", "a spreadsheet", AS_CSV),
    (r"\A\xD0\xCF\x11\xE0", "an Excel or Word file", AS_CSV),
    (r"\APK(?:\x03\x04|\x05\x06)", "a zip archive", UNPACK),
    (r"\A(?s:.){257}ustar[\x00 ]", "a tar archive", "unpack it, and import the folder"),
    (r"\A\x28\xB5\x2F\xFD", "compressed with zstd", UNPACK),
    (r"\A\xFD7zXZ", "compressed with xz", UNPACK),
    (r"\ABZh[1-9]1AY", "compressed with bzip2", UNPACK),
    (r"\A(?:7z\xBC\xAF|Rar!\x1A)", "a 7z or RAR archive", UNPACK),
    (r"\APAR1", "a Parquet file", AS_LINES),
    (r"\AARROW1", "an Arrow file", AS_LINES),
    (r"\A\x80[\x04\x05]\x95", "a Python pickle", AS_LINES),
    (
        r"\ASQLite format 3\x00",
        "an SQLite database",
        "export the traces from the tool that owns it, or use `watchdesk restore` if it is a backup",
    ),
    (r"\A%PDF-", "a PDF document", TRACES),
    (r"\A(?:\x89PNG|\xFF\xD8\xFF|GIF8[79]a|RIFF(?s:....)WEBP)", "an image", TRACES),
];

/// The same for text in which no spans were found.
const TEXTS: &[(&str, &str, &str)] = &[
    (
        r"(?i)\A\s*<(?:!doctype html|html|head|body)",
        "an HTML page",
        "save the trace with the tool's download button, and if an API answered with this, sign in first",
    ),
    (r"\A\s*<\?xml", "an XML document", TRACES),
    (r"\Aversion https://git-lfs", "a Git LFS pointer", "get the file itself with `git lfs pull`"),
    (
        r"(?m)\A\s*[^\s{\[](?s:.)*^\s*(?:ScopeSpans #\d|InstrumentationLibrarySpans #\d|Span #\d+\r?\n\s+Trace ID +:)",
        "the text of the Collector's debug exporter",
        "use its `file` exporter, or point an `otlp` exporter at Watchdesk",
    ),
    (r"(?m)^Activity\.TraceId: ", "the text of .NET's console exporter", SEND),
    (r"(?m)\A(?:# HELP|# TYPE) \w+ ", "Prometheus metrics", TRACES),
];

/// Keys that a record has together, what has them, and what to do.
const RECORDS: &[(&[&str], &str, &str)] = &[
    (&["log.entries"], "a HAR file of a browser's requests", TRACES),
    (&["traceEvents"], "a Chrome trace", TRACES),
    (&["ph", "pid"], "a Chrome trace", TRACES),
    (&["nbformat", "cells"], "a Jupyter notebook", TRACES),
    (&["traceId", "binaryAnnotations"], "a span of Zipkin's version 1", "save it from /api/v2/trace/ID"),
    (&["traces.0.rootServiceName"], "the result of a search in Tempo", "save each trace from /api/traces/ID"),
    (&["panels", "schemaVersion"], "a Grafana dashboard", "download the trace itself from the trace view"),
    (&["dotted_order"], "a LangSmith run", LANGSMITH),
    (&["run_type", "trace_id", "inputs"], "a LangSmith run", LANGSMITH),
    (&["run_type", "start_time", "inputs"], "a LangSmith run", LANGSMITH),
    (&["traceId", "dataType", "value"], "a Langfuse score", LANGFUSE_SCORE),
    (&["trace_id", "data_type", "value"], "a Langfuse score", LANGFUSE_SCORE),
    (&["workflowId", "mode", "startedAt"], "an n8n execution", MAPPING),
    (&["events.0.eventType", "events.0.eventId"], "a Temporal history", MAPPING),
    (&["span_data", "trace_id"], "a span of the OpenAI Agents SDK's own tracing", SEND),
    (&["object", "choices"], ANSWER, SEND),
    (&["object", "model", "output", "usage"], ANSWER, SEND),
    (&["object", "assistant_id", "thread_id"], ANSWER, SEND),
    (&["candidates", "usageMetadata"], ANSWER, SEND),
];
/// The same for records without an `id` and a `status`. With those, these could be keys of the own format.
const OTHER_RECORDS: &[(&[&str], &str, &str)] = &[
    (&["messages.0.role"], CHAT, CHAT_ADVICE),
    (&["conversations.0.from"], CHAT, CHAT_ADVICE),
    (&["role", "content"], CHAT, CHAT_ADVICE),
    (&["message.role"], CHAT, CHAT_ADVICE),
    (&["mapping", "title"], CHAT, CHAT_ADVICE),
    (&["chat_messages"], CHAT, CHAT_ADVICE),
    (&["resourceMetrics"], "OpenTelemetry metrics", "send traces, since metrics are not kept"),
    (&["resource_metrics"], "OpenTelemetry metrics", "send traces, since metrics are not kept"),
    (&["resourceLogs"], "OpenTelemetry logs", "send it to /v1/logs"),
    (&["resource_logs"], "OpenTelemetry logs", "send it to /v1/logs"),
    (&["spans.0"], "a trace in a format of some program's own", SEND),
    (&["steps.0", "trace_id"], "a trace in a format of some program's own", MAPPING),
    (&["errors.0.msg"], FAILED, SAVE_AGAIN),
    (&["error_code", "message"], FAILED, SAVE_AGAIN),
    (&["data", "total", "limit"], EMPTY, SAVE_AGAIN),
    (&["data", "next_cursor"], EMPTY, SAVE_AGAIN),
    (&["data", "meta"], EMPTY, SAVE_AGAIN),
    (&["batches"], EMPTY, SAVE_AGAIN),
];
const ANSWER: &str = "a model API's answer";
const CHAT: &str = "a chat log";
const CHAT_ADVICE: &str = "put the messages under `messages` in a record with an `id` and a `status`, or import traces";
const EMPTY: &str = "an API's answer with no traces in it";
const FAILED: &str = "an API's error";
const SAVE_AGAIN: &str = "check the trace id and the period, and save it again";
const LANGFUSE_SCORE: &str = "download the trace, which has its scores";
const LANGSMITH: &str = "have LangSmith's SDK send OpenTelemetry to Watchdesk";
const MAPPING: &str = "describe it in a mapping, and import it with `--mapping`";

fn refusal(what: &str, advice: &str) -> Refused {
    Refused::because(format!("{OPENING} {what}; {advice}"))
}

/// Whether this is said of a kind of file, and so need not be said of each of its records.
pub fn is_guess(refused: &Refused) -> bool {
    refused.cause.starts_with(OPENING)
}

pub fn by_beginning(head: &[u8]) -> Option<Refused> {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| patterns(BEGINNINGS));
    PATTERNS.matches(head).iter().next().map(|index| refusal(BEGINNINGS[index].1, BEGINNINGS[index].2))
}

pub fn by_text(head: &[u8]) -> Option<Refused> {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| patterns(TEXTS));
    PATTERNS.matches(head).iter().next().map(|index| refusal(TEXTS[index].1, TEXTS[index].2))
}

fn patterns(table: &[(&str, &str, &str)]) -> RegexSet {
    RegexSet::new(table.iter().map(|(pattern, ..)| format!("(?-u){pattern}"))).expect("valid")
}

/// For an input that turned out to hold no JSON at all.
pub fn without_json(head: &[u8]) -> Refused {
    if head.contains(&0) {
        refusal("binary data other than OTLP protobuf", TRACES)
    } else if super::table::is_table(head) {
        let advice = "of tables, only the exports of Langfuse, MLflow and Phoenix are read, with all their columns";
        refusal("a table in CSV, as a spreadsheet saves it", advice)
    } else {
        refusal("plain text or a log, with no JSON and no printed spans", TRACES)
    }
}

pub fn by_keys(record: &Map<String, Value>) -> Option<Refused> {
    let has = |path: &&str| {
        let mut keys = path.split('.');
        let first = keys.next().and_then(|key| record.get(key));
        keys.fold(first, |at, key| key.parse::<usize>().map_or(at?.get(key), |index| at?.get(index))).is_some()
    };
    let could_be_own = record.contains_key("id") && record.contains_key("status");
    let mut known = RECORDS.iter().chain(OTHER_RECORDS.iter().filter(|_| !could_be_own));
    known.find(|(paths, ..)| paths.iter().all(has)).map(|(_, what, advice)| refusal(what, advice))
}
