use secrecy::ExposeSecret;

use crate::harness::{Desk, JSON, one_span};

#[test]
fn a_foreign_origin_or_host_is_refused() {
    let desk = Desk::start();
    let foreign = [
        ("Origin", "https://example.com"),
        ("Origin", "http://localhost:3000"),
        ("Origin", "null"),
        ("Host", "example.com"),
        ("Host", "127.0.0.1.example.com:4318"),
        ("Host", "example.com@localhost"),
    ];
    for header in foreign {
        assert_eq!(desk.post("/v1/traces", &[JSON, header], &one_span()).status, 403, "{header:?}");
        assert_eq!(desk.send("GET", "/healthz", &[header], b"").status, 403, "{header:?}");
    }
    assert!(desk.rows().is_empty());
    for host in ["LOCALHOST:4318", "127.0.0.1", "[::1]:4318"] {
        assert_eq!(desk.send("GET", "/healthz", &[("Host", host)], b"").status, 200, "{host}");
    }
}

#[test]
fn off_loopback_every_route_needs_the_token() {
    let desk = Desk::on("0.0.0.0:0");
    assert!(desk.state().needs_token);
    let right = format!("Bearer {}", desk.console.keys.listener_token().unwrap().expose_secret());
    for (method, path) in [("GET", "/healthz"), ("POST", "/v1/traces"), ("POST", "/v1/executions"), ("GET", "/none")] {
        assert_eq!(desk.send(method, path, &[JSON], b"{}").header("www-authenticate"), Some("Bearer"));
        for wrong in ["Bearer ", &right[..right.len() - 1], &right.replace("Bearer", "Basic")] {
            assert_eq!(desk.send(method, path, &[JSON, ("Authorization", wrong)], b"{}").status, 401, "{path}");
        }
    }
    let headers = [JSON, ("Authorization", &right), ("Host", "desk.internal:4318")];
    assert_eq!(desk.post("/v1/traces", &[&headers[..], &[("Origin", "null")]].concat(), &one_span()).status, 403);
    assert_eq!(desk.post("/v1/traces", &headers, &one_span()).status, 200);
}
