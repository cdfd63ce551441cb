//! Under which names the app answers, and with which headers.

use serde_json::json;
use watchdesk_server::parse_public_url;

use super::team::{PASSPHRASE, PUBLIC_URL, Team};

#[tokio::test(flavor = "multi_thread")]
async fn only_its_own_pages_under_its_own_names_get_in() {
    let team = Team::start().await;
    let (ada, port) = (team.sign_in("ada").await, team.listener.address().port());
    let under =
        |host: &str| ada.with("host", &format!("{host}:{port}")).with("origin", &format!("http://{host}:{port}"));
    for (host, page, call) in [
        ("localhost", 200, 200),
        ("[::1]", 200, 200),
        ("rebound.example", 403, 401),
        ("localhost.rebound.example", 403, 401),
        ("rebound.example@localhost", 403, 401),
        ("192.0.2.1", 403, 401),
    ] {
        let statuses = (under(host).get("/").await.status, under(host).status("inbox", json!({})).await);
        assert_eq!(statuses, (page, call), "{host}");
    }
    for origin in ["null", "http://127.0.0.1:1", &format!("https://127.0.0.1:{port}"), &format!("{}.example", ada.url)]
    {
        assert_eq!(ada.with("origin", origin).status("inbox", json!({})).await, 401, "{origin}");
        assert_eq!(ada.with("origin", origin).attempt("ada", PASSPHRASE).await.status, 401, "{origin}");
    }
    // Another port of this machine is the same site, and so gets the cookie.
    assert_eq!(ada.without("origin").with("sec-fetch-site", "same-site").get("/api/events").await.status, 401);
    ada.without("origin").with("sec-fetch-site", "same-origin").events().await.wait_for("ping").await;

    let socket = tokio::net::TcpStream::connect(team.listener.address()).await.unwrap();
    let (mut http2, connection) = h2::client::handshake(socket).await.unwrap();
    tokio::spawn(connection);
    for (authority, host, status) in
        [("localhost", None, 200), ("rebound.example", None, 403), ("rebound.example", Some("localhost"), 403)]
    {
        let request = axum::http::Request::get(format!("http://{authority}/"));
        let request = host.into_iter().fold(request, |request, host| request.header("host", host));
        http2 = http2.ready().await.unwrap();
        let (response, _) = http2.send_request(request.body(()).unwrap(), true).unwrap();
        assert_eq!(response.await.unwrap().status(), status, "{authority} {host:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn behind_a_proxy_it_answers_under_its_public_address() {
    let team = Team::under(Some(PUBLIC_URL)).await;
    let ada = team.sign_in("ada").await;
    for (host, origin, status) in [
        ("desk.example", PUBLIC_URL, 200),
        ("desk.example:443", PUBLIC_URL, 200),
        ("10.0.0.5:4318", PUBLIC_URL, 200),
        ("desk.example", "http://desk.example", 401),
        ("10.0.0.5:4318", "http://10.0.0.5:4318", 401),
        ("rebound.example", PUBLIC_URL, 401),
    ] {
        assert_eq!(ada.with("host", host).with("origin", origin).status("inbox", json!({})).await, status, "{host}");
    }
    assert_eq!(parse_public_url("https://Desk.example:443/").as_deref(), Ok(PUBLIC_URL));
    for text in ["http://desk.example", "desk.example", "https://desk.example/watchdesk", "https://me@desk.example"] {
        assert!(parse_public_url(text).is_err(), "{text}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_answer_forbids_framing_and_only_the_assets_are_kept() {
    let team = Team::start().await;
    for (path, status, kind, kept) in [
        ("/", 200, "text/html", false),
        ("/inbox/0123456789abcdef?list=history", 200, "text/html", false),
        ("/assets/app.js", 200, "text/javascript", true),
        ("/assets/..%2F..%2Fwatchdesk.db", 404, "text/plain", false),
        ("/api/events", 401, "application/json", false),
    ] {
        let answer = team.stranger().get(path).await;
        assert_eq!((answer.status, answer.header("cache-control") != "no-store"), (status, kept), "{path}");
        assert!(answer.header("content-type").starts_with(kind), "{path}");
        let policy = answer.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && policy.ends_with("frame-ancestors 'none'"), "{path}");
        assert_eq!([answer.header("x-frame-options"), answer.header("x-content-type-options")], ["DENY", "nosniff"]);
    }
    assert_eq!(team.stranger().get("/assets/app.js").await.text, "export {};");
}
