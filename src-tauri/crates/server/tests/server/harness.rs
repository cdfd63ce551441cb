//! A listener on a real socket over a real database, and a client that writes exactly the bytes it is given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use watchdesk_console::view::ListenerState;
use watchdesk_console::{Caller, Console, Options};
use watchdesk_model::{PageRequest, Summary};
use watchdesk_server::{Addresses, Listener, Serving};

pub const JSON: (&str, &str) = ("Content-Type", "application/json");
pub const PROTOBUF: (&str, &str) = ("Content-Type", "application/x-protobuf");
pub const GZIP: (&str, &str) = ("Content-Encoding", "gzip");

pub struct Desk {
    pub listener: Option<Listener>,
    pub address: SocketAddr,
    pub console: Console,
    pub runtime: Runtime,
    pub dir: TempDir,
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Desk {
    pub fn start() -> Self {
        Self::on("127.0.0.1:0")
    }

    pub fn on(address: &str) -> Self {
        Self::on_all(address.parse::<SocketAddr>().unwrap().into())
    }

    pub fn on_all(addresses: Addresses) -> Self {
        Self::with(addresses, Serving::default())
    }

    pub fn serving(serving: Serving) -> Self {
        Self::with(SocketAddr::from(([127, 0, 0, 1], 0)).into(), serving)
    }

    fn with(addresses: Addresses, serving: Serving) -> Self {
        let (dir, runtime) = (TempDir::new().unwrap(), Runtime::new().unwrap());
        let console = Console::open(Options { data_dir: Some(dir.path().to_owned()), ..Options::default() }).unwrap();
        let listener = runtime.block_on(Listener::bind_with(console.clone(), addresses, serving)).unwrap();
        let address = SocketAddr::from(([127, 0, 0, 1], listener.address().port()));
        Self { listener: Some(listener), address, console, runtime, dir }
    }

    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        self.send("POST", path, headers, body)
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        let length = body.len().to_string();
        let mut stream = self.begin(method, path, &[headers, &[("Content-Length", &length)]].concat());
        stream.write_all(body).unwrap();
        Answer::read(&stream)
    }

    /// Writes a request up to its body.
    pub fn begin(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> TcpStream {
        let own = self.address.to_string();
        let host = (!headers.iter().any(|(name, _)| *name == "Host")).then_some(("Host", own.as_str()));
        let lines: String = headers.iter().chain(&host).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.write_all(format!("{method} {path} HTTP/1.1\r\n{lines}\r\n").as_bytes()).unwrap();
        stream
    }

    /// Oldest first.
    pub fn rows(&self) -> Vec<Summary> {
        let request = PageRequest { limit: 100, ascending: true, ..PageRequest::default() };
        self.console.browse.list(&Caller::default(), &request).unwrap().rows
    }

    pub fn state(&self) -> ListenerState {
        self.console.app.app_state(&Default::default()).unwrap().listener
    }
}

impl Answer {
    pub fn read(stream: &TcpStream) -> Self {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(reader.read_line(&mut head).unwrap(), 0, "the connection closed after {head:?}");
        }
        let mut answer = Self { status: head[9..12].parse().unwrap(), head, body: Vec::new() };
        answer.body.resize(answer.header("content-length").map_or(0, |length| length.parse().unwrap()), 0);
        reader.read_exact(&mut answer.body).unwrap();
        answer
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn says(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.body).contains(text)
    }
}

pub fn fixtures() -> PathBuf {
    PathBuf::from(std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../tests/fixtures")
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixtures().join(name)).unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A request with one root span for each id.
pub fn spans(trace_ids: &[&str]) -> Vec<u8> {
    let spans: Value = trace_ids.iter().map(|id| json!({"traceId": id, "spanId": "00000000000000a1"})).collect();
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string().into_bytes()
}

pub fn one_span() -> Vec<u8> {
    spans(&["000000000000000000000000000000a1"])
}
