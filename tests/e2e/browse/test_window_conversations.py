"""Lineage and conversations, in the window and in `show`."""

from support.screens import EXECUTION, ROW, SCREEN, SELECTED, STEP, attributes, go_to, open_run, post

MEMBER = '[aria-label="Lineage"] [role="treeitem"]'
CONVERSATION = '[role="listbox"][aria-label="Conversations"] [role="option"]'
TRANSCRIPT = '[aria-label="Transcript"]'

TREE = [
    {
        "id": "top",
        "status": "waiting",
        "agent": "Advisor",
        "started_at": 30,
        "cost": 0.5,
        "waiting_on": {"execution_ids": ["consult"]},
        "run_tree": {"runs": [{"id": "lost", "parent_id": "consult", "agent": "Archivist"}], "truncated": True},
        "steps": [
            {"id": "t", "kind": "transfer", "name": "To claims"},
            {"id": "d", "kind": "delegation", "name": "Ask the carrier", "child_execution_id": "consult"},
        ],
    },
    {
        "id": "consult",
        "status": "running",
        "agent": "Carrier desk",
        "started_at": 31,
        "cost": 0.25,
        "parent_id": "top",
        "run_type": "consult",
        "subject": "Who is liable?",
    },
]


def turn(number, messages, conversation="kim@example.com", agent="Advisor", **more):
    known = {"id": f"turn-{number}", "status": "completed", "started_at": 1_773_133_200 + number, "agent": agent}
    return known | {"conversation_id": conversation, "subject": f"Subject {number}", "messages": messages, **more}


def test_show_prints_the_tree_of_runs(watchdesk):
    watchdesk.add(*TREE)

    lines = [" ".join(line.split()) for line in watchdesk("show", "top").stdout.splitlines()]
    at = lines.index("Lineage: 3 runs, 1 missing, cost 0.7500+ (partial), the source has dropped others")
    assert lines[at + 2 : at + 5] == [
        "top Advisor - waiting - this run -",
        "└─ consult Carrier desk consult running - waited for Who is liable?",
        "└─ lost Archivist - - - not in Watchdesk -",
    ]


def test_one_click_leads_from_run_to_run(open_window, watchdesk):
    watchdesk.add(*TREE)
    window = open_window()
    open_run(window, "Advisor")
    window.wait_text("Waits for Carrier desk", EXECUTION)
    window.click("button", "Open that run")
    window.wait_text("Carrier desk", f"{EXECUTION} h2")

    window.keys("l")
    window.find(MEMBER + SELECTED, "Who is liable?")
    assert attributes(window, MEMBER, "aria-level") == ["1", "2", "3"]
    assert ["Not in Watchdesk" in row for row in window.texts(MEMBER)] == [False, False, True]
    assert "Headless" not in window.text(MEMBER)
    assert all(text in window.text('[aria-label="Totals"]') for text in ("$0.75", "has dropped older runs"))

    window.click(MEMBER, "Advisor")
    window.find(MEMBER + SELECTED, "Advisor")
    window.keys("ArrowDown", "Enter")
    window.wait_text("Carrier desk", f"{EXECUTION} h2")
    window.keys("Alt+ArrowLeft")
    window.wait_text("Advisor", f"{EXECUTION} h2")

    window.keys("t")
    window.find(f'{STEP}[data-kind="transfer"]', "Hands over")
    window.click(f'{STEP}[data-kind="delegation"] button', "Open its run")
    window.wait_text("Carrier desk", f"{EXECUTION} h2")


def test_a_transcript_shows_each_message_once_and_who_wrote_it(open_window, watchdesk):
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "author": "person", "content": "Where is <b>881</b>?"},
        {"role": "assistant", "author": "operator", "content": "At the depot."},
        {"role": "user", "origin": "orchestration", "content": "Resume the topic."},
        {"role": "assistant", "content": "It has left."},
    ]
    inbound = {
        "sender": "kim@example.com",
        "venue": "group-14",
        "sender_verified": False,
        "provider_vouched": True,
        "reactions": ["+1"],
        "attachments": [{"name": "label.pdf"}],
        "received_at": 100,
        "replied_at": 104,
    }
    watchdesk.add(
        turn(1, [{"role": "user", "content": "Hello"}], conversation="other", agent="Greeter"),
        turn(2, history[:3], inbound=inbound, delivery_status="delivered"),
        turn(3, history),
    )
    window = open_window()
    go_to(window, "Conversations")
    window.find(CONVERSATION + SELECTED, "2 runs")
    window.wait_text("It has left.", TRANSCRIPT)

    assert window.texts(f"{TRANSCRIPT} .message .line.strong") == ["Person", "Operator", "Platform", "Assistant"]
    shown = window.text(TRANSCRIPT)
    facts = ("Where is <b>881</b>?", "group-14", "Not proved", "Vouched for", "+1", "label.pdf", "4.0s", "delivered")
    assert [shown.count(fact) for fact in facts] == [1] * len(facts)
    assert "kim@" not in window.js("return document.body.outerHTML")
    assert "Be brief." not in shown
    window.click("button", "With tools and prompts")
    window.wait_text("Be brief.", TRANSCRIPT)

    more = [*history, {"role": "user", "content": "Thanks"}]
    assert post(window.listen, "/v1/executions?source=test", turn(4, more)) == 200
    window.wait_text("Thanks", TRANSCRIPT)

    window.click(f'{SCREEN} [role="tab"]', "Executions")
    window.click(f"{SCREEN} table a", "Subject 3")
    window.find(f"{SCREEN} {ROW}{SELECTED}", "Subject 3")
    window.click("button", "Open its conversation")
    window.wait_text("Thanks", f"{SCREEN} {TRANSCRIPT}")

    window.click('[data-choice="Agent"] button')
    window.click('.menu [role="option"]', "Greeter")
    window.wait_text("Hello", TRANSCRIPT)
    assert len(window.all(CONVERSATION)) == 1


def test_long_lists_and_transcripts_load_in_pages(open_window, watchdesk):
    said = [[{"role": "user", "content": f"Message {number}."}] for number in range(25)]
    others = [turn(number, None, conversation=f"c{number}") for number in range(130)]
    watchdesk.add(*others, *(turn(200 + number, messages) for number, messages in enumerate(said)))
    window = open_window()
    go_to(window, "Conversations")
    window.wait_text("Message 24.", TRANSCRIPT)
    assert "Message 4." not in window.text(TRANSCRIPT)
    window.click("button", "Show earlier turns")
    window.wait_text("Message 0.", TRANSCRIPT)

    window.click(CONVERSATION, "Subject 129")
    window.until(lambda: window.keys("End") or window.all(CONVERSATION + SELECTED, "Subject 0"), "the last row")
    assert len(window.all(CONVERSATION)) < 40


def test_a_real_thread_and_a_real_context_are_conversations(langgraph, a2a_agents, open_window, watchdesk):
    thread = langgraph.run("support", "Where is order 77?")
    langgraph.run("support", "And order 78?", thread)
    agent = next(iter(a2a_agents.values()))
    task = agent.say("north", agent.say("ask"))
    for kind, url, run in (("langgraph", langgraph.url, thread), ("a2a", agent.url, task)):
        watchdesk("source", "add", kind, kind, "--url", url)
        watchdesk("track", kind, run)
        watchdesk("source", "pause", kind)
    window = open_window()
    go_to(window, "Conversations")

    window.click(CONVERSATION, "a2a")
    window.wait_text("Which warehouse", TRANSCRIPT)
    said = [message.split() for message in window.texts(f"{TRANSCRIPT} .message")]
    assert [words[1:] for words in said if words[0] == "User"] == [["ask"], ["north"]]

    window.click(CONVERSATION, "Where is order 77?")
    window.wait_text("And order 78?", TRANSCRIPT)
    assert window.text(TRANSCRIPT).count("Where is order 77?") == 1
    window.click(f"{SCREEN} button", "Continue")
    assert window.value(f'{SCREEN} input[name="conversation"]') == thread
