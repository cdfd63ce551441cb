use std::io::Write;
use std::net::TcpListener;

use watchdesk_model::address::{DEFAULT_ADDRESS, parse_address};
use watchdesk_server::{BindError, Listener};

use crate::harness::{Answer, Desk, JSON, one_span};

#[test]
fn addresses_are_read_as_people_type_them() {
    for text in ["127.0.0.1:4318", " LocalHost:4318", "4318", "http://localhost:4318/"] {
        assert_eq!(parse_address(text), Ok(DEFAULT_ADDRESS), "{text}");
    }
    assert!(parse_address("[::1]:80").unwrap().is_ipv6());
    for text in ["", "localhost", "127.0.0.1", "example.com:80", "127.0.0.1:70000"] {
        assert!(parse_address(text).is_err(), "{text}");
    }
}

#[test]
fn a_taken_port_is_recorded_with_an_alternative() {
    let mut desk = Desk::start();
    assert_eq!(desk.state().address, Some(desk.address.to_string()));
    desk.runtime.block_on(desk.listener.take().unwrap().stop());

    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = other.local_addr().unwrap();
    let error = desk.runtime.block_on(Listener::bind(desk.console.clone(), taken)).unwrap_err();
    let state = desk.state();
    assert!(matches!(error, BindError::InUse { .. }));
    assert_eq!((state.address, state.problem), (None, Some(format!("{taken} is in use by another program"))));
    assert_ne!(parse_address(&state.alternative.unwrap()).unwrap(), taken);
}

#[test]
fn dropping_stops_but_a_request_in_flight_is_finished() {
    let (mut desk, body) = (Desk::start(), one_span());
    let headers = [JSON, ("Content-Length", &body.len().to_string()), ("Expect", "100-continue")];
    let mut stream = desk.begin("POST", "/v1/traces", &headers);
    assert_eq!(Answer::read(&stream).status, 100);

    let mut changes = desk.console.events.changes();
    desk.listener = None;
    desk.runtime.block_on(changes.changed()).unwrap();
    assert_eq!(desk.state().address, None);

    stream.write_all(&body).unwrap();
    assert_eq!((Answer::read(&stream).status, desk.rows().len()), (200, 1));
}
