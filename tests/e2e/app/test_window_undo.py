"""Removing rows, putting them back, and the messages that say so."""

import tomllib

from support.access import ALERT, add_accounts, lock, logged, sign_in, submit
from support.desktop import double_click, open_file
from support.inbox import Agent, open_request
from support.input_modes import run_command
from support.screens import DIALOG, QUERY, SCREEN, go_to

BAR = ".messages"
MENU_ITEM = '[role^="menuitem"]'
TABLES = {
    "Prices": ('[[prices]]\nmodel = "{}"\ninput = 1\noutput = 2\n', lambda settings: settings["prices"], "model"),
    "Gate": ('[[gate.rules]]\ntool = "{}"\naction = "deny"\n', lambda settings: settings["gate"]["rules"], "tool"),
    "Masking": ('[[masking.rules]]\nkey = "{}"\n', lambda settings: settings["masking"]["rules"], "key"),
}
# Where each control in front is, and whether a click in its middle would reach it.
CONTROLS = """
return [...document.querySelectorAll(`${arguments[0]} :is(button, input)`)].map((node) => {
  const { x, y, width, height } = node.getBoundingClientRect();
  return [node.innerText, x, y, node.contains(document.elementFromPoint(x + width / 2, y + height / 2))];
});
"""


def apply(watchdesk, tmp_path, page, *names):
    (tmp_path / "settings.toml").write_text("".join(map(TABLES[page][0].format, names)))
    watchdesk("config", "apply", tmp_path / "settings.toml")


def saved(watchdesk, page):
    _, rows, field = TABLES[page]
    return [row[field] for row in rows(tomllib.loads(watchdesk("config", "show").stdout))]


def test_a_double_click_removes_one_row_and_undo_keeps_later_changes(open_window, watchdesk, tmp_path):
    window = open_window()
    go_to(window, "Settings")
    for page in TABLES:
        apply(watchdesk, tmp_path, page, "alder", "birch", "cedar")
        window.click('[role="tab"]', page)
        window.find(SCREEN, "cedar")
        double_click(window, f'{SCREEN} button[aria-label^="Remove the"]')
        window.wait_gone(SCREEN, "alder")
        if page == "Masking":
            window.click(".save-bar button", "Save")
            window.wait_gone(".save-bar")
        assert saved(watchdesk, page) == ["birch", "cedar"]

        apply(watchdesk, tmp_path, page, "birch", "damson")
        window.click(f"{BAR} button", "Undo")
        window.find(BAR, "Put back")
        assert saved(watchdesk, page) == ["alder", "birch", "damson"]
        assert not window.all(".save-bar")

    add_accounts(watchdesk)
    window.find(SCREEN, "Only an admin")
    sign_in(window, "ada")
    window.click(f'{SCREEN} button[aria-label^="Remove the"]')
    window.click(".save-bar button", "Save")
    window.wait_gone(".save-bar")
    lock(window)
    window.click(f"{BAR} button", "Undo")
    window.find(f'{BAR} [role="alert"]', "sign in first")
    assert logged(watchdesk, "config_apply")[-1] == ("(not signed in)", "config_apply", "refused")


def test_a_double_click_removes_one_item_of_an_answer(open_window, watchdesk):
    window = open_window()
    tags = {"type": "array", "items": {"type": "string"}, "default": ["a", "b", "c"]}
    Agent(window, watchdesk).ask("q", "Which tags?", schema={"type": "object", "properties": {"tags": tags}})
    open_request(window, "Which tags?")
    double_click(window, f"{SCREEN} button", "Remove tags 1")
    assert window.js("return [...document.querySelectorAll('.answer input')].map((one) => one.value)") == ["b", "c"]


def test_each_of_two_views_with_one_query_is_edited_removed_and_put_back(open_window, watchdesk):
    watchdesk.add({"id": "f", "status": "failed"})
    window = open_window()
    window.find(QUERY)
    for name, query in (("Day", "status:failed"), ("Night", "status:failed ")):
        view = {"name": name, "query": query, "sort": "time", "ascending": False, "notify": False}
        window.rpc("save_view", view=view)
    watchdesk.add({"id": "g", "status": "failed"})

    def pick(item):
        window.click(f"{SCREEN} button", "Saved views")
        window.click(MENU_ITEM, item)
        window.wait_gone('[role="menu"]')

    def names():
        return [view["name"] for view in window.rpc("saved_views")]

    pick("Night")
    pick("Edit this view")
    assert window.value(f'{DIALOG} [name="name"]') == "Night"
    submit(window, name="Late  shift")
    window.wait_gone(DIALOG)
    pick("Edit this view")
    window.click(f"{DIALOG} button", "Remove the view")
    window.find(BAR, "Late shift")
    assert names() == ["Day"]
    window.click(f"{BAR} button", "Undo")
    window.find(BAR, "Put back")
    assert names() == ["Day", "Late shift"]


def test_no_message_covers_or_moves_a_control_and_errors_wait_to_be_read(open_window, watchdesk, tmp_path):
    window = open_window()
    window.resize(1024, 700)
    (tmp_path / "runs.jsonl").write_text('{"id": "a", "status": "completed"}\n' + '{"id": 7, "steps": 1}\n' * 9)
    Agent(window, watchdesk).call("c", "issue_refund", {})
    open_request(window, "issue_refund")
    card = f"{SCREEN} .card-actions"
    before = window.js(CONTROLS, card)
    assert {reached for *_, reached in before} == {True}

    run_command(window, "watchdesk://executions/0123456789abcdef")
    window.find(f'{BAR} [role="alert"]', "The link's")
    assert window.js(CONTROLS, card) == before
    run_command(window, "import files")
    open_file(window, tmp_path / "runs.jsonl")
    window.find(BAR, "9 records could not be read")
    assert window.js(CONTROLS, card) == before

    go_to(window, "Settings")
    window.click('[role="tab"]', "Prices")
    window.click(f"{SCREEN} button", "Add a price")
    window.find(DIALOG)
    before = window.js(CONTROLS, f"{DIALOG} footer")
    window.click(f"{DIALOG} button", "Save")
    window.find(f"{DIALOG} .field-error")
    assert window.js(CONTROLS, f"{DIALOG} footer") == before
    submit(window, model="atlas", input="much", output="1")
    window.find(ALERT, "must be a number")
    window.wait_gone(f"{DIALOG} [data-pending]")
    assert window.js(CONTROLS, f"{DIALOG} footer") == before
    window.click(f"{DIALOG} button", "Cancel")

    window.click(f"{BAR} button", "1 more")
    window.find(ALERT, "The link's")
    window.find(f"{DIALOG} .rejections", "line 10")
