use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use watchdesk_server::Addresses;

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
fn a_container_reaches_loopback_by_any_name_with_the_token() {
    let desk = Desk::start();
    let token = desk.console.keys.listener_token().unwrap();
    let basic = |password: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("pk:{password}")));
    let right = [format!("Bearer {}", token.expose_secret()), basic(token.expose_secret())];
    for host in ["host.docker.internal:4318", "host.containers.internal", "172.17.0.1:4318", "my_desk_1:4318"] {
        let post =
            |more: &[(&str, &str)]| desk.post("/v1/traces", &[&[JSON, ("Host", host)][..], more].concat(), b"{}");
        assert!(post(&[]).status == 403 && post(&[]).says("watchdesk token"), "{host}");
        // A page whose name was rebound to this machine is its own origin.
        assert_eq!(post(&[("Origin", &format!("http://{host}"))]).status, 403, "{host}");
        for wrong in ["Bearer 0123", &basic(""), &basic("sk")] {
            assert_eq!(post(&[("Authorization", wrong)]).status, 403, "{host}");
        }
        for right in &right {
            assert_eq!(post(&[("Authorization", right)]).status, 200, "{host}");
            assert_eq!(post(&[("Authorization", right), ("Origin", "https://example.com")]).status, 403, "{host}");
        }
    }
}

#[test]
fn each_address_has_its_own_rule() {
    let given = ["127.0.0.1:0", "0.0.0.0:0"].map(|address| address.parse().unwrap());
    let mut desk = Desk::on_all(Addresses::given_or_default(&given));
    assert_eq!(desk.send("GET", "/healthz", &[], b"").status, 200);
    desk.address.set_port(desk.listener.as_ref().unwrap().other_addresses()[0].port());
    assert_eq!(desk.send("GET", "/healthz", &[], b"").status, 401);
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
