//! Calls that are made only once, against servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use watchdesk_sources::http::{Failed, Http, Network};

use crate::http::{NoSuchName, answer, closed_port, config, serve_tls, through};

/// The next request's first line and body.
fn next_request(stream: &mut BufReader<TcpStream>) -> Option<(String, String)> {
    let head: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    stream.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    Some((head.first()?.clone(), body))
}

/// Reads each request whole and replies, or hangs up if the reply is empty. Tells which connection brought what.
fn serve(reply: String) -> (String, mpsc::Receiver<(usize, String)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (heard, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for (connection, stream) in listener.incoming().flatten().enumerate() {
            let (heard, reply, mut stream) = (heard.clone(), reply.clone(), BufReader::new(stream));
            std::thread::spawn(move || {
                while let Some((line, body)) = next_request(&mut stream) {
                    heard.send((connection, format!("{line} {body}"))).ok();
                    stream.get_mut().write_all(reply.as_bytes()).ok();
                    if reply.is_empty() || reply.contains("connection: close") {
                        break;
                    }
                }
            });
        }
    });
    (url, requests)
}

fn client(url: &str, network: Network) -> Http {
    Http::new(&config(url, &[]), None, "x-api-key", &network).unwrap()
}

async fn post(http: &Http) -> Result<Value, Failed> {
    http.post_once(&["runs"], &[("wait", "true".to_owned())], &json!({"n": 9_007_199_254_740_993_u64})).await
}

#[tokio::test]
async fn each_call_has_a_connection_of_its_own() {
    let (url, requests) = serve("HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n".to_owned());
    let http = client(&url, Network::default());
    http.get::<Value>(&["runs"], &[]).await.ok();
    assert_eq!((post(&http).await, post(&http).await), (Ok(Value::Null), Ok(Value::Null)));
    let sent = r#"POST /runs?wait=true HTTP/1.1 {"n":9007199254740993}"#.to_owned();
    assert_eq!(requests.try_iter().skip(1).collect::<Vec<_>>(), [(1, sent.clone()), (2, sent)]);
}

#[tokio::test]
async fn what_the_server_may_have_acted_on_is_unknown_and_is_not_repeated() {
    let statuses = ["302 Found", "303 See Other", "408 Slow", "500 No", "502 No", "503 No", "504 No"];
    let dropped = [String::new(), answer("200 OK", "content-length: 99\r\n", "{")];
    let unreadable = [answer("200 OK", "", "<html>"), answer("200 OK", "", "{")];
    for reply in statuses.map(|status| answer(status, "", "")).into_iter().chain(dropped).chain(unreadable) {
        let (url, requests) = serve(reply.clone());
        let result = post(&client(&url, Network::default())).await;
        assert!(matches!(result, Err(Failed::Unknown(_))), "{reply}: {result:?}");
        assert_eq!(requests.try_iter().count(), 1, "{reply}");
    }
}

#[tokio::test]
async fn silence_is_unknown() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let network = Network { timeout: Duration::from_millis(400), ..Network::default() };
    let result = post(&client(&format!("http://{}", silent.local_addr().unwrap()), network)).await;
    assert!(matches!(result, Err(Failed::Unknown(_))), "{result:?}");
}

#[tokio::test]
async fn a_refusal_has_no_effect() {
    for status in [307, 400, 401, 403, 404, 407, 409, 422, 429] {
        let (url, requests) = serve(answer(&format!("{status} No"), "location: /other\r\n", ""));
        let result = post(&client(&url, Network::default())).await;
        assert!(matches!(&result, Err(Failed::NoEffect(error)) if error.status == Some(status)), "{result:?}");
        assert_eq!(requests.try_iter().count(), 1, "{status}");
    }
}

#[tokio::test]
async fn a_call_that_never_left_has_no_effect() {
    let (_held, closed) = closed_port();
    let folder = tempfile::tempdir().unwrap();
    let (untrusted, _) = serve_tls(folder.path(), "IP:127.0.0.1", false);
    let (no_tunnel, _) = serve(answer("502 Bad Gateway", "", ""));
    for (url, network) in [
        (closed.as_str(), Network::default()),
        ("http://localhost:2024", Network { resolver: Some(Arc::new(NoSuchName)), ..Network::default() }),
        (&untrusted, Network::default()),
        (&untrusted, through(&closed)),
        (&untrusted, through(&no_tunnel)),
    ] {
        let result = post(&client(url, network)).await;
        assert!(matches!(result, Err(Failed::NoEffect(_))), "{url}: {result:?}");
    }
}

/// Each event's name and data, and whether the stream ended in good order.
async fn streamed(reply: String) -> (Vec<String>, bool) {
    let (url, requests) = serve(reply);
    let mut events = client(&url, Network::default()).stream_once(&["runs"], &[], &json!({})).await.unwrap();
    let mut seen = Vec::new();
    let orderly = loop {
        match events.next().await {
            Ok(Some(event)) => seen.push(format!("{} {}", event.name, event.data)),
            end => break end.is_ok(),
        }
    };
    assert_eq!(requests.try_iter().count(), 1);
    (seen, orderly)
}

#[tokio::test]
async fn a_stream_gives_each_event_even_without_the_last_blank_line() {
    let frames =
        ": alive\r\n\r\nevent: text\r\ndata: a\r\ndata: b\r\n\r\nevent: bare\n\ndata: 1\n\nevent: done\ndata: {}";
    let (seen, orderly) =
        streamed(answer("200 OK", "content-type: text/event-stream; charset=utf-8\r\n", frames)).await;
    assert_eq!(seen, ["text a\nb", "message 1", "done {}"]);
    assert!(orderly);
}

#[tokio::test]
async fn a_stream_that_breaks_off_keeps_what_came_and_is_not_repeated() {
    let head = "content-type: text/event-stream\r\ncontent-length: 99\r\n";
    assert_eq!(streamed(answer("200 OK", head, "data: 1\n\ndata: 2")).await, (vec!["message 1".to_owned()], false));
}

#[tokio::test]
async fn an_answer_that_is_no_stream_is_one_event() {
    assert_eq!(streamed(answer("200 OK", "", r#"{"a":1}"#)).await, (vec![r#"message {"a":1}"#.to_owned()], true));
}

#[tokio::test]
async fn an_id_that_would_name_another_route_is_not_sent() {
    let (url, requests) = serve(answer("200 OK", "", "1"));
    let http = client(&url, Network::default());
    for id in ["", ".", "..", ".\n.", "a\tb"] {
        let (path, body) = (["approvals", id, "approve"], json!({}));
        assert!(matches!(http.post_once::<Value>(&path, &[], &body).await, Err(Failed::NoEffect(_))), "{id:?}");
        assert!(matches!(http.stream_once(&path, &[], &body).await, Err(Failed::NoEffect(_))), "{id:?}");
        assert!(http.get::<Value>(&path, &[]).await.is_err(), "{id:?}");
    }
    http.get::<Value>(&["a/..", ""], &[]).await.unwrap();
    assert_eq!(requests.try_iter().map(|(_, line)| line).collect::<Vec<_>>(), ["GET /a%2F../ HTTP/1.1 "]);
}
