//! The HTTP client, against servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use reqwest::dns::{Name, Resolve, Resolving};
use reqwest::header::{DATE, HeaderMap, RETRY_AFTER};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::Value;
use watchdesk_model::limits::{DOCUMENT_BYTES, JSON_DEPTH};
use watchdesk_model::source::{SourceConfig, SourceErrorKind};
use watchdesk_sources::http::{Http, Network, origin, retry_after};
use watchdesk_sources::{SourceError, registry};

const TOKEN: &str = "open-sesame-4711";

pub struct NoSuchName;

impl Resolve for NoSuchName {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(async { Err("no such name".into()) })
    }
}

pub fn answer(status: &str, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}\r\n{body}")
}

fn exchange(mut stream: impl Read + Write, answer: &str, heard: &mpsc::Sender<String>) {
    let head = BufReader::new(&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    heard.send(head.collect::<Vec<_>>().join("\n")).ok();
    stream.write_all(answer.as_bytes()).ok();
}

/// Gives every request the same answer. Returns the address and the requests' heads.
fn serve(answer: String) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (heard, requests) = mpsc::channel();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| exchange(stream, &answer, &heard)));
    (url, requests)
}

/// Serves with a new self-signed certificate for `name`. Returns the address and the certificate's file.
pub fn serve_tls(folder: &Path, name: &str, is_authority: bool) -> (String, String) {
    let options = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem \
         -subj /CN=test -addext subjectAltName={name} -addext basicConstraints=critical,CA:{is_authority}"
    );
    let made = Command::new("openssl").args(options.split(' ')).current_dir(folder).output().expect("openssl runs");
    assert!(made.status.success(), "{made:?}");
    let certificate = folder.join("cert.pem");
    let chain = vec![CertificateDer::from_pem_file(&certificate).unwrap()];
    let key = PrivateKeyDer::from_pem_file(folder.join("key.pem")).unwrap();
    #[expect(deprecated, reason = "the client uses ring too")]
    let config = rustls::ServerConfig::builder();
    let config = config.with_no_client_auth();
    let config = Arc::new(config.with_single_cert(chain, key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream);
            exchange(stream, &answer("200 OK", "content-length: 1\r\n", "7"), &mpsc::channel().0);
        }
    });
    (url, certificate.display().to_string())
}

/// A port that is ours and refuses connections.
pub fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

pub fn config(url: &str, settings: &[(&str, &str)]) -> SourceConfig {
    let settings = settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    SourceConfig { name: "test".into(), kind: "langgraph".into(), url: url.into(), token_env: None, settings }
}

async fn get(url: &str, settings: &[(&str, &str)], network: Network) -> Result<Value, SourceError> {
    let http = Http::new(&config(url, settings), Some(&TOKEN.into()), "x-api-key", &network)?;
    let answer = http.get(&["runs", "a/b?c"], &[]).await;
    answer.map(|answer| answer.body).inspect_err(|error| assert!(!format!("{error:?}").contains(TOKEN)))
}

async fn given(answer: String) -> Result<Value, SourceError> {
    get(&serve(answer).0, &[], Network::default()).await
}

pub fn through(proxy: &str) -> Network {
    Network { proxy: Some(proxy.parse().unwrap()), ..Network::default() }
}

#[tokio::test]
async fn the_token_goes_in_the_chosen_header_and_an_id_stays_one_segment() {
    let (url, requests) = serve(answer("200 OK", "", "9007199254740993"));
    assert_eq!(get(&format!("{url}/api/"), &[], Network::default()).await.unwrap().to_string(), "9007199254740993");
    let head = requests.recv().unwrap();
    assert!(head.starts_with("GET /api/runs/a%2Fb%3Fc ") && head.contains(&format!("x-api-key: {TOKEN}")), "{head}");

    get(&url, &[("auth_header", "Authorization")], Network::default()).await.unwrap();
    let head = requests.recv().unwrap();
    assert!(head.contains(&format!("authorization: Bearer {TOKEN}")) && !head.contains("x-api-key"), "{head}");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (elsewhere, requests) = serve(answer("200 OK", "", "1"));
    let moved = answer("307 Moved", &format!("location: {elsewhere}/?key={TOKEN}\r\n"), "");
    let error = given(moved).await.unwrap_err();
    assert!(error.message.contains(&format!("redirects to {elsewhere} ")), "{error}");
    assert!(requests.try_recv().is_err());
}

#[tokio::test]
async fn an_unknown_name_is_a_dns_problem() {
    let network = Network { resolver: Some(Arc::new(NoSuchName)), ..Network::default() };
    let error = get("http://localhost:2024", &[], network).await.unwrap_err();
    assert_eq!(error.trouble, SourceErrorKind::Dns);
    assert!(error.message.contains("localhost"), "{error}");
}

#[tokio::test]
async fn a_proxy_is_used_and_its_failures_are_its_own() {
    let (_held, closed) = closed_port();
    assert_eq!(get(&closed, &[], Network::default()).await.unwrap_err().trouble, SourceErrorKind::Connection);

    let (proxy, requests) = serve(answer("200 OK", "", "1"));
    assert_eq!(get(&closed, &[], through(&proxy)).await.unwrap(), 1);
    assert!(requests.recv().unwrap().starts_with(&format!("GET {closed}/runs")));

    let (wants_password, _) = serve(answer("407 Who", "", ""));
    let (no_route, _) = serve(answer("502 Bad Gateway", "", ""));
    for source in [closed.clone(), closed.replace("http:", "https:")] {
        for proxy in [&closed, &wants_password, &no_route] {
            assert_eq!(
                get(&source, &[], through(proxy)).await.unwrap_err().trouble,
                SourceErrorKind::Proxy,
                "{source}"
            );
        }
    }
}

#[tokio::test]
async fn a_self_signed_certificate_is_refused_until_it_is_in_the_ca_file() {
    for is_authority in [false, true] {
        let (folder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (url, certificate) = serve_tls(folder.path(), "IP:127.0.0.1", is_authority);
        let (misnamed, its_certificate) = serve_tls(other.path(), "DNS:other.test", is_authority);

        let error = get(&url, &[], Network::default()).await.unwrap_err();
        assert_eq!(error.trouble, SourceErrorKind::Certificate);
        assert!(error.message.contains("ca_file"), "{error}");
        assert_eq!(get(&url, &[("ca_file", &certificate)], Network::default()).await.unwrap(), 7);

        let wrong_file = get(&url, &[("ca_file", &its_certificate)], Network::default()).await;
        assert_eq!(wrong_file.unwrap_err().trouble, SourceErrorKind::Certificate);
        let wrong_name = get(&misnamed, &[("ca_file", &its_certificate)], Network::default()).await.unwrap_err();
        assert!(wrong_name.message.contains("another name"), "{wrong_name}");
    }
}

#[tokio::test]
async fn refusals_are_told_apart_and_quote_no_body() {
    let page = format!("<html>{TOKEN}</html>");
    for (status, trouble) in [
        ("401 No", SourceErrorKind::Unauthorized),
        ("403 No", SourceErrorKind::Forbidden),
        ("404 No", SourceErrorKind::Protocol),
        ("429 No", SourceErrorKind::RateLimited),
        ("502 No", SourceErrorKind::Server),
        ("200 OK", SourceErrorKind::Protocol),
    ] {
        assert_eq!(given(answer(status, "", &page)).await.unwrap_err().trouble, trouble, "{status}");
    }
    assert!(given(answer("200 OK", "", &page)).await.unwrap_err().message.contains("web page"));
    assert!(given(answer("200 OK", "", TOKEN)).await.unwrap_err().message.contains("invalid JSON"));
    let limited = given(answer("429 No", "retry-after: 17\r\n", "")).await.unwrap_err();
    assert_eq!(limited.retry_after, Some(Duration::from_secs(17)));
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    let now = httpdate::parse_http_date("Tue, 10 Mar 2026 09:00:00 GMT").unwrap();
    let wait = |after: &str, date: Option<&str>| {
        let mut headers = HeaderMap::from_iter([(RETRY_AFTER, after.parse().unwrap())]);
        headers.extend(date.map(|date| (DATE, date.parse().unwrap())));
        retry_after(&headers, now).map(|wait| wait.as_secs())
    };
    assert_eq!(wait("Tue, 10 Mar 2026 09:01:30 GMT", None), Some(90));
    assert_eq!(wait("Tue, 10 Mar 2026 07:00:30 GMT", Some("Tue, 10 Mar 2026 07:00:00 GMT")), Some(30));
    assert_eq!(wait("Tue, 10 Mar 2026 08:00:00 GMT", None), Some(0));
    assert_eq!(wait("99999999999999999999999", None), Some(86_400));
    assert_eq!(wait("soon", None), None);
    assert_eq!(wait("-1", None), None);
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let network = Network { patience: Duration::from_millis(50), ..Network::default() };
    let error = get(&format!("http://{}", silent.local_addr().unwrap()), &[], network).await.unwrap_err();
    assert_eq!(error.trouble, SourceErrorKind::Timeout);
}

#[tokio::test]
async fn answers_past_a_limit_are_refused_by_name() {
    let nested = |depth| answer("200 OK", "", &format!("{}\"[\\\"[\"{}", "[".repeat(depth), "]".repeat(depth)));
    assert!(given(nested(JSON_DEPTH)).await.is_ok());
    assert!(given(nested(JSON_DEPTH + 1)).await.unwrap_err().message.contains("128 levels"));

    let announced = answer("200 OK", &format!("content-length: {}\r\n", DOCUMENT_BYTES + 1), "");
    for answer in [announced, answer("200 OK", "", &" ".repeat(DOCUMENT_BYTES + 1))] {
        let error = given(answer).await.unwrap_err();
        assert!(error.too_large && error.message.contains("64 MiB"), "{error}");
    }
}

#[test]
fn bad_settings_are_named_without_being_quoted() {
    let local = "http://127.0.0.1:2024";
    let not_pem = tempfile::NamedTempFile::new().unwrap();
    for (config, says) in [
        (config(&format!("http://me:{TOKEN}@127.0.0.1"), &[]), "credentials"),
        (config(&format!("{local}/?key={TOKEN}"), &[]), "query"),
        (config("localhost:2024", &[]), "http://"),
        (config("ftp://127.0.0.1", &[]), "http://"),
        (config(local, &[("cafile", "x")]), "auth_header, ca_file"),
        (config(local, &[("ca_file", "missing.pem")]), "no file"),
        (config(local, &[("ca_file", not_pem.path().to_str().unwrap())]), "no PEM certificate"),
        (config(local, &[("auth_header", &format!("x-key: {TOKEN}"))]), "name alone"),
        (SourceConfig { kind: "langchain".into(), ..config(local, &[]) }, "langgraph"),
    ] {
        let error = registry::connect(&config, None, &Network::default()).err().expect(says);
        assert!(error.trouble == SourceErrorKind::Settings && error.message.contains(says), "{error}");
        assert!(!error.message.contains(TOKEN));
    }
}

#[test]
fn an_origin_is_scheme_host_and_port() {
    assert_eq!(origin("https://a.test/one"), origin("HTTPS://A.test:443/two"));
    for other in ["http://a.test", "https://a.test:8443", "https://b.a.test", "a.test"] {
        assert_ne!(origin("https://a.test"), origin(other));
    }
}
