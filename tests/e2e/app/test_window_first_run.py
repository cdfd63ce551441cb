"""The window with no data yet: the lines for a framework, a taken port and the demo."""

import socket

from support.access import choose
from support.connecting import lines
from support.screens import EXECUTION, ROW, SCREEN, go_to, overflowing, post, toggle_filter, wait_agents

EXPORTER = f'{SCREEN} [aria-label="Exporter settings"]'
DEMO = 'aside[aria-label="Demo"]'
RUN = {"id": "first", "status": "completed", "agent": "Greeter"}
NOTICE = f"{SCREEN} .notices .notice"
SPAN = {
    "traceId": "5b8efff798038103d269b633813fc60c",
    "spanId": "eee19b7ec3c1b174",
    "name": "chat",
    "startTimeUnixNano": "1773133200000000000",
    "endTimeUnixNano": "1773133201000000000",
    "attributes": [{"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}}],
}
BARE_CALL = {"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}


def test_the_first_screen_gives_the_lines_and_what_is_missing_outlasts_it(open_window, watchdesk):
    window = open_window()
    window.wait_text(f"OTEL_EXPORTER_OTLP_ENDPOINT=http://{window.listen}", EXPORTER)
    window.click(f'{EXPORTER} button[aria-label^="Copy"]')
    window.find(f'{EXPORTER} button[aria-label="Copied"]')
    choose(window, "Framework", "Langfuse SDK")
    window.wait_text("LANGFUSE_BASE_URL", EXPORTER)
    shown = [window.text(f'{EXPORTER} [data-kind="{kind}"] pre') for kind in ("install", "environment", "python")]
    assert shown == list(lines(watchdesk, "langfuse", window.listen).values())

    assert post(window.listen, "/v1/traces/v1/traces", BARE_CALL) == 404
    window.wait_text("1 request refused", EXPORTER)
    assert post(window.listen, "/v1/traces", BARE_CALL) == 200
    window.find(ROW)
    window.click(f'{NOTICE}[data-tone="error"] button[aria-label]')
    window.wait_text("Spans have no message content", NOTICE)
    window.click(f"{NOTICE} button[aria-label]")
    window.wait_text("Model calls have no token counts", NOTICE)

    window.click(f"{NOTICE} button", "See what arrived")
    window.wait_text("Spans have no message content", EXPORTER)
    window.wait_text("Last request accepted", EXPORTER)
    window.wait_text("must leave out", EXPORTER)
    window.wait_text("LANGFUSE_BASE_URL", EXPORTER)
    window.wait_text("otlp", '[aria-label="Received sources"]')


def test_a_taken_port_leads_to_another(open_window):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        window = open_window(listen=f"127.0.0.1:{taken.getsockname()[1]}")
        window.wait_text("Not receiving traces", EXPORTER)
        offered = window.text(f"{EXPORTER} .notice button").removeprefix("Listen on ")
        window.click(f"{EXPORTER} button", offered)
        window.wait_text(f"OTEL_EXPORTER_OTLP_ENDPOINT=http://{offered}", EXPORTER)
        assert post(offered, "/v1/executions?source=hello", RUN) == 200
        wait_agents(window, "Greeter")


def test_the_demo_is_labelled_and_leaves_nothing_behind(open_window, watchdesk):
    window = open_window()
    window.click(f"{SCREEN} button", "Try the demo")
    window.find(DEMO)
    go_to(window, "Executions")
    toggle_filter(window, "Status", "Failed")
    window.click(f'{ROW}:has([data-status="failed"])')
    window.find(f'{EXECUTION} [aria-label="Why it failed"]')

    window.click(f"{DEMO} button", "Leave the demo")
    window.wait_text("Welcome to Watchdesk", SCREEN)
    assert window.all(DEMO) == []
    assert watchdesk.count() == 0


def test_the_demo_fits_a_small_window_in_either_theme(open_window):
    window = open_window("--demo")
    window.resize(1024, 700)
    window.find(DEMO)
    window.click(ROW)
    window.find(EXECUTION)
    assert overflowing(window) == []

    go_to(window, "Settings")
    background = "return getComputedStyle(document.body).backgroundColor"
    window.click('[role="radio"]', "Dark")
    window.until(lambda: window.js(background) == "rgb(21, 22, 26)", "the dark theme")
    window.click('[role="radio"]', "Light")
    window.until(lambda: window.js(background) == "rgb(255, 255, 255)", "the light theme")


def test_a_click_opens_the_pressed_row_though_new_ones_come_in_before_the_release(open_window, watchdesk):
    watchdesk.add(RUN | {"started_at": "2026-03-10T09:00:00Z"})
    window = open_window()
    with window.pressing(ROW, "Greeter"):
        watchdesk.add(RUN | {"id": "second", "agent": "Latecomer"})
        window.find(".new-rows button")
        window.js("document.querySelector('.new-rows button').click()")
        wait_agents(window, "Latecomer", "Greeter")
    window.wait_text("Greeter", f"{EXECUTION} header")
