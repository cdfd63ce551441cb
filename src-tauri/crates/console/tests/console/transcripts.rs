use serde_json::{Value, json};
use watchdesk_console::view::{MessagePart, MessageView, Turn};
use watchdesk_model::marked;
use watchdesk_model::messages::Author;
use watchdesk_model::page::Paging;

use crate::support::{Desk, fixture, span};

/// `?` is the user's, `!` the assistant's, `#` the system's, `>` a call and `<` its result.
fn messages(script: &str) -> Value {
    let message = |word: &str| match word.split_at(1) {
        ("?", text) => json!({"role": "user", "content": text}),
        ("!", text) => json!({"role": "assistant", "content": text}),
        ("#", text) => json!({"role": "system", "content": text}),
        (">", id) => json!({"role": "assistant", "tool_calls": [{"id": id, "name": id}]}),
        (_, id) => json!({"role": "tool", "tool_call_id": id, "content": "done"}),
    };
    script.split_whitespace().map(message).collect()
}

fn script(turn: &Turn) -> String {
    let word = |message: &MessageView| match (&message.parts[0], message.role.as_str()) {
        (MessagePart::Text { text }, "assistant") => format!("!{}", marked::render(text)),
        (MessagePart::Text { text }, "system") => format!("#{text}"),
        (MessagePart::Text { text }, _) => format!("?{}", marked::render(text)),
        (MessagePart::ToolCall { name, .. }, _) => format!(">{name}"),
        (MessagePart::ToolResult { id, .. }, _) => format!("<{}", id.as_ref().unwrap()),
        (other, _) => panic!("{other:?}"),
    };
    turn.messages.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// The turns of the newest conversation, oldest first.
fn turns(desk: &Desk, limit: u32) -> Vec<Turn> {
    let key = desk.browse.conversations(None, &Paging::default()).unwrap().rows.remove(0).key;
    let (mut turns, mut after) = (Vec::new(), None);
    loop {
        let page = desk.browse.transcript(&key, &Paging { after, limit }).unwrap();
        turns.extend(page.rows);
        after = page.next;
        if after.is_none() {
            return turns.into_iter().rev().collect();
        }
    }
}

fn conversation(runs: impl IntoIterator<Item = Value>) -> Desk {
    let desk = Desk::new();
    let placed = (1..).zip(runs).map(|(n, mut run): (u32, Value)| {
        for (key, value) in [("id", json!(n)), ("started_at", json!(n)), ("status", json!("completed"))] {
            run[key] = value;
        }
        run["conversation_id"] = json!("c");
        run
    });
    desk.push(placed.collect());
    desk
}

fn scripts(desk: &Desk) -> Vec<String> {
    turns(desk, 50).iter().map(script).collect()
}

#[test]
fn history_is_shown_once_and_words_said_twice_are_shown_twice() {
    let cases = [
        ("whole history", "#s ?a !b | #s ?a !b ?c !d | #t ?a !b ?c !d ?e !f", "#s ?a !b | ?c !d | #t ?e !f"),
        ("own part only", "?yes !ok | ?yes !ok | ?yes !fine", "?yes !ok | ?yes !ok | ?yes !fine"),
        ("the same again", "?yes !ok | ?yes !ok ?yes !ok", "?yes !ok | ?yes !ok"),
        ("sliding window", "?a !b ?c !d | ?c !d ?e !f | ?e !f ?g !h", "?a !b ?c !d | ?e !f | ?g !h"),
        ("resumed call", "?a >x | ?a >x <x !b", "?a >x | <x !b"),
        ("calls dropped", "?a >x <x !b | ?a !b ?c !d", "?a >x <x !b | ?c !d"),
        ("a run between", "?a !b ?c !d | | ?x !y | ?a !b ?c !d ?e !f", "?a !b ?c !d | | ?x !y | ?e !f"),
        ("an exchange recurs", "?yes !ok | ?no !fine | ?yes !ok !sent", "?yes !ok | ?no !fine | ?yes !ok !sent"),
        ("and leads on", "?yes !ok | ?no !fine | ?yes !ok ?c !d", "?yes !ok | ?no !fine | ?yes !ok ?c !d"),
        ("and at once", "?yes !ok | ?yes !ok !sent", "?yes !ok | ?yes !ok !sent"),
        ("a second yes", "?yes | ?yes | ?yes !ok", "?yes | ?yes | ?yes !ok"),
        ("a third yes", "?y !k ?y !k | ?y !k ?y !k", "?y !k ?y !k | ?y !k"),
        ("retried turn", "?a !b ?c | ?a !b ?c !d | ?a !b ?c !d ?e !f", "?a !b ?c | ?c !d | ?e !f"),
        ("another answer", "?a !b ?c !d | ?a !b ?c !e", "?a !b ?c !d | ?c !e"),
        ("retried call", "?a >x | ?a >y <y !b", "?a >x | ?a >y <y !b"),
        ("reused call id", "?a >x <x !b | ?a >x <x !b", "?a >x <x !b | ?a >x <x !b"),
        ("calls kept", "?a >x <x !b | ?a >x <x !b ?c >y <y !d", "?a >x <x !b | ?c >y <y !d"),
        ("a follow-up", "?a !b ?c !d | ?a !b ?c !d !e", "?a !b ?c !d | !e"),
        ("parts, then all", "?a !b | ?c !d | ?a !b ?c !d ?e !f", "?a !b | ?c !d | ?e !f"),
        ("answers reworded", "?a !b | ?a !B ?c !d | ?a !B ?c !D ?e !f", "?a !b | ?a !B ?c !d | !D ?e !f"),
        ("scattered words", "?a !ok | ?b !fine | ?a !fine ?c !ok", "?a !ok | ?b !fine | ?a !fine ?c !ok"),
        ("edited question", "?a !b ?c !ok | ?a !b ?e !ok", "?a !b ?c !ok | ?e !ok"),
        ("old message changed", "?a !b ?c !d | ?A !b ?c !d ?e !f", "?a !b ?c !d | ?A ?e !f"),
        ("retried to the same end", "?a !b ?c !d | ?a !b ?c !d", "?a !b ?c !d | ?c !d"),
    ];
    for (name, runs, wanted) in cases {
        let desk = conversation(runs.split('|').map(|run| json!({"messages": messages(run)})));
        assert_eq!(scripts(&desk), Vec::from_iter(wanted.split('|').map(str::trim)), "{name}");
    }
}

#[test]
fn an_id_or_a_time_settles_whether_a_message_is_a_repeat() {
    let said = |key: &str, value: &str| json!({"messages": [{"role": "user", "content": "yes", key: value}]});
    let (then, later) = ("2026-03-10T09:00:00Z", "2026-03-10T09:05:00Z");

    assert_eq!(scripts(&conversation([said("id", "1"), said("id", "1"), said("id", "2")])), ["?yes", "", "?yes"]);
    assert_eq!(scripts(&conversation([said("at", then), said("at", then), said("at", later)])), ["?yes", "", "?yes"]);

    let run = |script: &str, ids: &[u8]| {
        let mut all = messages(script);
        all.as_array_mut().unwrap().iter_mut().zip(ids).for_each(|(one, id)| one["id"] = id.to_string().into());
        json!({"messages": all})
    };
    let again = [run("?yes", &[1]), run("?yes ?hello !sent", &[3, 5, 6])];
    assert_eq!(scripts(&conversation(again)), ["?yes", "?yes ?hello !sent"]);
    let retried = [run("?a !b ?c !d", &[1, 2, 3, 4]), run("?a !b ?c !d !e", &[1, 2, 5, 6, 7])];
    assert_eq!(scripts(&conversation(retried)), ["?a !b ?c !d", "?c !d !e"]);
    let renumbered = [run("?a !b", &[1, 2]), run("?a !b ?c !d", &[3, 4, 5, 6])];
    assert_eq!(scripts(&conversation(renumbered)), ["?a !b", "?c !d"]);
}

#[test]
fn pages_of_any_size_give_the_same_transcript() {
    let history = |turns: u32| (0..=turns).map(|n| format!("?q{n} !a{n} ")).collect::<String>();
    let desk = conversation((0..25).map(|n| json!({"messages": messages(&history(n))})));

    assert_eq!(scripts(&desk), Vec::from_iter((0..25).map(|n| format!("?q{n} !a{n}"))));
    assert_eq!(turns(&desk, 1), turns(&desk, 50));
    assert_eq!(turns(&desk, 7), turns(&desk, 50));
}

#[test]
fn a_run_without_messages_gives_its_input_and_conclusion_but_names_no_author() {
    let desk = conversation([
        json!({"subject": "Resume", "input": {"question": "a"}, "inbound": {"venue": "v"}, "conclusion": "b"}),
        json!({"input": messages("?a !b ?c"), "output": messages("!d")}),
        json!({"input": {"messages": messages("?e")}, "output": {"messages": messages("?a !b ?c !d ?e !f"), "n": 1}}),
        json!({"input": "wrapped g", "inbound": {"texts": ["g"]}, "conclusion": "h"}),
    ]);

    assert_eq!(scripts(&desk), ["?a !b", "?c !d", "?e !f", "?g !h"]);
    let turns = turns(&desk, 50);
    assert_eq!((turns[0].messages[0].role.as_str(), turns[0].messages[0].author), ("input", None));
    assert_eq!(turns[3].messages[0].author, Some(Author::Person));
}

#[test]
fn the_platforms_prompt_is_never_a_persons() {
    let desk = conversation([json!({"messages": [
        {"role": "user", "author": "person", "origin": "Orchestration", "content": "Resume"},
        {"role": "user", "author": "PLATFORM", "content": "Relay"},
        {"role": "user", "author": "agent", "content": "A question from a peer"},
        {"role": "assistant", "author": "operator", "content": "Hello", "at": 1_773_133_200_000_u64},
    ]})]);

    let shown = turns(&desk, 50).remove(0).messages;
    assert_eq!(Vec::from_iter(shown.iter().map(|message| message.from_platform)), [true, true, false, false]);
    assert_eq!((shown[2].author, shown[3].author), (Some(Author::Agent), Some(Author::Operator)));
    assert_eq!(shown[3].at.unwrap().to_string(), "2026-03-10T09:00:00Z");
}

#[test]
fn latency_counts_from_receipt_and_the_two_checks_stay_apart() {
    let inbound = json!({"sender": "kim@example.com", "venue": {"id": 14}, "sender_verified": false, "reactions": ["👍"],
        "sent_at": "2026-03-10T08:00:00Z", "received_at": 1_773_133_200_000_u64, "replied_at": "2026-03-10T09:00:04.5Z",
        "attachments": ["a.txt", {"name": "label.pdf", "bytes": 12, "deferred": true}]});
    let unreceived = json!({"sent_at": 1, "replied_at": 2});
    let desk = conversation([
        json!({"inbound": inbound, "input": "Reacted", "delivery_status": "failed"}),
        json!({"inbound": unreceived}),
    ]);

    let turns = turns(&desk, 50);
    let inbound = turns[0].inbound.as_ref().unwrap();
    assert_eq!(
        (inbound.sender_verified, inbound.provider_vouched, inbound.latency_ms),
        (Some(false), None, Some(4500))
    );
    assert_eq!((inbound.venue.as_deref(), turns[0].delivery_status.as_deref()), (Some("14"), Some("failed")));
    assert!(marked::render(inbound.sender.as_ref().unwrap()).starts_with("[masked:email:"));
    assert_eq!(
        Vec::from_iter(inbound.attachments.iter().map(|file| (&*file.name, file.deferred))),
        [("a.txt", false), ("label.pdf", true)]
    );
    assert_eq!((&inbound.reactions, turns[0].messages.len()), (&vec!["👍".to_owned()], 0));
    assert_eq!(turns[1].inbound.as_ref().unwrap().latency_ms, None);
}

#[test]
fn traces_of_one_session_are_a_conversation() {
    let desk = Desk::new();
    for (n, input, output) in [(1, "?a", "!b"), (2, "?a !b ?c", "!d")] {
        let attributes = json!({"openinference.span.kind": "AGENT", "session.id": "s-1",
            "input.value": messages(input), "output.value": messages(output)});
        let mut root = span(n, None, attributes);
        root["traceId"] = json!(format!("{n:032x}"));
        desk.push_spans("shop", &[root]);
    }

    assert_eq!(scripts(&desk), ["?a !b", "?c !d"]);
}

#[test]
fn real_frameworks_traces_give_a_transcript_with_each_message_once() {
    for name in ["langgraph-openinference", "langgraph-openllmetry", "pydantic-ai-approval", "langfuse-sdk"] {
        let (desk, capture) = (Desk::new(), std::fs::read(fixture(&format!("otlp/{name}.json"))).unwrap());
        desk.ingest.push_otlp(&capture, watchdesk_console::Encoding::Json).unwrap();

        let turns = turns(&desk, 50);
        let said: Vec<_> = turns.iter().flat_map(|turn| &turn.messages).map(|message| &message.parts).collect();
        assert!(said.len() > 1, "{name}");
        assert!(said.iter().enumerate().all(|(at, parts)| !said[..at].contains(parts)), "{name}");
    }
}

#[test]
fn another_agents_run_does_not_break_a_history() {
    let run = |agent: &str, script: &str| json!({"agent": agent, "messages": messages(script)});
    let desk = conversation([run("desk", "?a !b"), run("titles", "?x !y"), run("desk", "?a !b ?c !d")]);

    assert_eq!(scripts(&desk), ["?a !b", "?x !y", "?c !d"]);
}

#[test]
fn what_a_run_received_or_produced_itself_is_always_shown() {
    let retried = json!({"input": messages("?a !b ?c"), "output": messages("!d")});
    assert_eq!(scripts(&conversation([retried.clone(), retried])), ["?a !b ?c !d", "?c !d"]);

    let again =
        json!({"messages": messages("?yes !ok ?what !this"), "inbound": {"texts": ["yes"]}, "conclusion": "ok"});
    assert_eq!(scripts(&conversation([again])), ["?yes !ok ?what !this ?yes !ok"]);

    let trimmed = json!({"input": messages("?a ?b"), "output": messages("?b !c")});
    assert_eq!(scripts(&conversation([trimmed])), ["?a ?b !c"]);
}
