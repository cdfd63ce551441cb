"""The gate's rules, its switch and the snippets for MCP clients, in the window."""

import asyncio
import json
import shlex
import tomllib

from mcp import Client, StdioServerParameters

from support.access import ALERT, add_accounts, choose, close, lock, logged, passphrase, scroll_to, sign_in, submit
from support.gate_env import allow
from support.gate_wire import Wire
from support.inbox import CARD, open_request, press, wait_state
from support.programs import PATIENCE, Watchdesk, binary, until
from support.screens import DIALOG, SCREEN, go_to

BAR = ".deny-all-bar"
RULES = 'section[aria-label="Rules by server and tool"]'
GATE = 'section[aria-label="Gate snippet"]'
ASSISTANT = 'section[aria-label="Assistant snippet"]'


def policy(watchdesk):
    return tomllib.loads(watchdesk("config", "show").stdout)["gate"]


def open_policy(window):
    go_to(window, "Settings")
    window.click('[role="tab"]', "Gate")


def test_rules_are_added_edited_and_removed_beside_the_command_line(watchdesk, open_window, tmp_path):
    window = open_window()
    open_policy(window)
    window.click(f"{RULES} button", "Add a rule")
    window.click(f"{DIALOG} .segments button", "Deny")
    choose(window, "Risk", "High risk")
    submit(window, server="files", tool="delete_*")
    window.wait_gone(DIALOG)
    rule = {"server": "files", "tool": "delete_*", "action": "deny", "risk": "high"}
    assert policy(watchdesk) == {"deny_all": False, "rules": [rule]}

    window.click(f"{RULES} button", "Add a rule")
    submit(window, server="files", tool="delete_*")
    window.wait_text("already for this server and tool", ALERT)
    close(window)

    settings = tmp_path / "settings.toml"
    shown = watchdesk("config", "show").stdout.replace("deny_all = false", "deny_all = true")
    settings.write_text(f"{shown}\n[[gate.rules]]\ntool = 'get-env'\naction = 'ask'\n")
    assert "All calls are denied" in watchdesk("config", "apply", settings).stderr
    window.wait_text("get-env", RULES)
    window.find(BAR)

    window.click(f"{RULES} button", "Edit the rule")
    submit(window, tool="remove_*")
    window.wait_gone(DIALOG)
    assert [rule["tool"] for rule in policy(watchdesk)["rules"]] == ["remove_*", "get-env"]
    window.click(f"{RULES} button", "Remove the rule")
    window.wait_gone(RULES, "remove_*")
    assert policy(watchdesk) == {"deny_all": True, "rules": [{"server": "*", "tool": "get-env", "action": "ask"}]}


def test_an_admin_allows_tools_from_the_card_and_by_their_hint_and_a_misspelt_rule_is_flagged(
    watchdesk, open_window, tmp_path
):
    add_accounts(watchdesk)
    window = open_window()
    with Wire(watchdesk, tmp_path, "--console", window.listen) as wire:
        wire.send("tools/call", {"name": "charge", "arguments": {"amount": 5}})
        open_request(window, "charge")
        assert "Always allow" not in window.text(CARD)
        sign_in(window, "ada")
        press(window, "Always allow this tool", ".call")
        window.click(f'{DIALOG} button[type="submit"]')
        wait_state(window, "delivered")
        wire.read()
        assert wire.ask("tools/call", {"name": "charge", "arguments": {"amount": 6}})["result"] == {"content": []}

    open_policy(window)
    window.click("button", "Allow read-only tools")
    assert window.text(".read-only-tools").split() == ["say", "wipe"]
    window.click(".read-only-tools label", "wipe")
    window.click(f"{DIALOG} button", "Allow 1 tool")
    window.wait_gone(DIALOG)
    assert policy(watchdesk)["rules"] == [
        {"server": "raw", "tool": tool, "action": "allow"} for tool in ("charge", "say")
    ]

    window.click(f"{RULES} button", "Add a rule")
    window.fill(f'{DIALOG} input[name="server"]', "raw")
    window.fill(f'{DIALOG} input[name="tool"]', "wpie")
    window.wait_text('Did you mean "wipe"?', DIALOG)
    window.keys("Enter")
    window.wait_text('Did you mean "wipe"?', RULES)
    assert len(window.all(".gate-rule-warning")) == 1


def test_an_operator_denies_all_calls_from_any_screen_and_an_admin_resumes_them(watchdesk, open_window):
    add_accounts(watchdesk, "otto")
    window = open_window()
    window.click("nav button", "Deny all")
    submit(window, name="otto", passphrase=passphrase("otto"))
    window.click(f'{DIALOG} button[type="submit"]', "Deny all calls")
    window.wait_gone(DIALOG)
    window.wait_text("All tool calls are denied", BAR)
    assert policy(watchdesk)["deny_all"]

    open_policy(window)
    window.wait_text("Only an admin can change the gate's rules", SCREEN)
    assert not window.all(f"{RULES} button")
    window.click(f"{BAR} button")
    window.click(f'{DIALOG} button[type="submit"]', "Resume calls")
    window.wait_text("needs the role admin", ALERT)
    close(window)

    lock(window)
    sign_in(window, "ada")
    window.keys("Shift+D")
    window.click(f'{DIALOG} button[type="submit"]', "Resume calls")
    window.wait_gone(BAR)
    assert logged(watchdesk, "deny_all", "resume_calls") == [
        ("otto", "deny_all", "ok"),
        ("otto", "resume_calls", "refused"),
        ("ada", "resume_calls", "ok"),
    ]


def test_snippets_hold_the_real_program_and_the_command_word_for_word(watchdesk, open_window):
    window = open_window()
    go_to(window, "Sources")
    program, options = str(binary("watchdesk").resolve()), ["--data-dir", str(watchdesk.data_dir)]
    gate = [*options, "gate", "--name", "my-files", "--console", f"http://{window.listen}"]

    def wait_snippet(card, wanted):
        window.until(lambda: json.loads(window.text(f"{card} pre") or "null") == wanted, f"the snippet {wanted}")

    wait_snippet(ASSISTANT, {"mcpServers": {"watchdesk": {"command": program, "args": [*options, "mcp"]}}})

    scroll_to(window, GATE)
    words = ["node", "/srv/my files/a.js", 'say "hi"', "back\\slash"]
    window.fill('input[name="gate-name"]', "my-files")
    window.fill('input[name="gate-target"]', f"LEVEL=2 {shlex.join(words)}")
    entry = {"command": program, "args": [*gate, "--", *words], "env": {"LEVEL": "2"}}
    wait_snippet(GATE, {"mcpServers": {"my-files": entry}})

    window.type('input[name="gate-target"]', " ~/notes")
    window.wait_text("No shell reads this command", GATE)
    window.type('input[name="gate-target"]', " 'open")
    window.wait_text("a quote that is not closed", GATE)
    assert not window.all(f"{GATE} pre")

    window.fill('input[name="gate-target"]', "http://127.0.0.1:9/mcp?a=1&b=2")
    window.click(f"{GATE} button", "VS Code")
    entry = {"type": "stdio", "command": program, "args": [*gate, "--url", "http://127.0.0.1:9/mcp?a=1&b=2"]}
    wait_snippet(GATE, {"servers": {"my-files": entry}})


def test_a_pasted_entry_starts_a_gate_that_finds_the_keychain_and_obeys_the_switch(
    watchdesk,
    open_window,
    keychain,
    tmp_path,
):
    watchdesk.env = keychain
    allow(watchdesk, "list_executions")
    window = open_window()
    open_policy(window)
    window.click("button", "Set one up")
    window.find('input[name="gate-name"]:focus')
    window.fill('input[name="gate-name"]', "runs")
    window.fill('input[name="gate-target"]', shlex.join(Watchdesk(tmp_path / "other data").command("mcp")))
    entry = window.until(lambda: (text := window.text(f"{GATE} pre")).count('"mcp"]') and json.loads(text))

    async def session():
        async with Client(
            StdioServerParameters(**entry["mcpServers"]["runs"]), read_timeout_seconds=PATIENCE
        ) as client:
            allowed = await client.call_tool("list_executions", {})
            window.click("nav button", "Deny all")
            window.click(f'{DIALOG} button[type="submit"]')
            window.find(BAR)
            return allowed, await client.call_tool("list_executions", {})

    allowed, denied = asyncio.run(session())
    assert (allowed.structured_content["total"], denied.is_error) == (0, True)
    until(lambda: watchdesk.count("source:runs tool:list_executions"), "the recorded calls")
