use std::io::Write;
use std::net::TcpListener;

use watchdesk_model::address::{DEFAULT_ADDRESS, parse_address};
use watchdesk_server::{Addresses, BindError, Listener};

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
fn the_port_for_grpc_is_a_default_that_a_given_address_replaces() {
    let Addresses { main, more, optional } = Addresses::given_or_default(&[]);
    assert_eq!((main, more, optional), (DEFAULT_ADDRESS, vec![], parse_address("4317").ok()));
    assert_eq!(Addresses::given_or_default(&[DEFAULT_ADDRESS]).optional, None);
}

#[test]
fn the_optional_address_is_served_if_it_is_free_and_named_if_it_is_not() {
    let with = |optional: &str| {
        Desk::on_all(Addresses { main: parse_address("0").unwrap(), more: vec![], optional: optional.parse().ok() })
    };
    let mut first = with("127.0.0.1:0");
    let second_address = first.state().other_addresses.remove(0);
    first.address = second_address.parse().unwrap();
    assert_eq!((first.post("/v1/traces", &[JSON], &one_span()).status, first.state().warning), (200, None));

    let second = with(&second_address);
    let state = second.state();
    assert_eq!((state.problem, state.other_addresses), (None, vec![]));
    assert!(state.warning.unwrap().starts_with(&format!("{second_address} is in use by another program.")));
    assert_eq!(second.post("/v1/traces", &[JSON], &one_span()).status, 200);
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
