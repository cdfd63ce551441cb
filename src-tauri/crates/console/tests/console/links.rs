use serde_json::json;
use watchdesk_console::view::Destination;
use watchdesk_model::link::Link;

use crate::support::Desk;

fn follow(desk: &Desk, link: &str) -> Result<Destination, String> {
    desk.browse.follow(&link.parse().unwrap()).map_err(|error| error.to_string())
}

#[test]
fn a_colleagues_console_finds_its_own_card_or_else_the_run() {
    let (mine, theirs, late, empty) = (Desk::with_sample(), Desk::with_sample(), Desk::new(), Desk::new());
    let [my_card, their_card] = [&mine, &theirs].map(|desk| desk.inbox.inbox(false).unwrap().remove(0));
    assert_ne!(my_card.id, their_card.id);
    let link = mine.browse.request_link(&my_card.id).unwrap().to_string();
    assert_eq!(follow(&mine, &link), Ok(Destination::Inbox { request: Some(my_card.id), settled: false }));
    assert_eq!(follow(&theirs, &link), Ok(Destination::Inbox { request: Some(their_card.id), settled: false }));

    let run = mine.browse.execution(&my_card.execution_id.unwrap()).unwrap();
    late.push(json!({"id": run.summary.external_id, "source": run.summary.source, "status": "completed"}));
    for link in [&link, &run.link] {
        assert_eq!(follow(&late, link), Ok(Destination::Executions { execution: Some(run.summary.id.clone()) }));
        assert!(follow(&empty, link).unwrap_err().contains("not in this Watchdesk"));
    }
}

#[test]
fn a_link_can_only_name_something() {
    let id = "0123456789abcdef";
    let parse = |text: String| text.parse::<Link>().ok().map(|link| link.to_string());
    assert_eq!(parse(format!(" Watchdesk://inbox/{id}/?decision=approve\n")), Some(format!("watchdesk://inbox/{id}")));
    for path in [format!("inbox/{id}/approve"), format!("inbox/{id}?ask=x"), "executions/../x".into(), String::new()] {
        assert_eq!(parse(format!("watchdesk://{path}")), None);
    }
}
