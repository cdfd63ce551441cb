"""From the inventory, or from selected text, to a rule that has been applied."""

from support.access import EMAIL, choose, scroll_to
from support.leaks import assert_not_stored
from support.screens import DIALOG, EXECUTION, SCREEN, go_to, open_run

SELECT = """const text = document.createTreeWalker(arguments[0], NodeFilter.SHOW_TEXT).nextNode();
const at = text.data.indexOf(arguments[1]);
getSelection().setBaseAndExtent(text, at, text, at + arguments[1].length);"""


def save_and_mask(window):
    window.wait_text("It would mask 1 value in 1 execution", DIALOG)
    window.click(f"{DIALOG} button", "Save and mask")
    window.click(f"{DIALOG} button", "Done")
    window.wait_gone(DIALOG)


def test_a_field_and_a_selection_become_rules_and_a_declaration_shows_a_leak(open_window, watchdesk):
    fields = {"locker": "harbour-lamp", "note": "It is about the quiet otter again."}
    steps = [{"kind": "model", "provider": "mistral", "input": f"Write to {EMAIL}"}]
    watchdesk.add({"id": "a", "status": "completed", "agent": "Refunds", "input": fields, "steps": steps})
    window = open_window()
    open_run(window, "Refunds")
    window.js(SELECT, window.find(f"{EXECUTION} .json-text", "quiet otter"), "quiet otter")
    window.click("button", "Mask this text")
    save_and_mask(window)

    go_to(window, "Inventory")
    window.wait_text("mistral (1 run)", '[aria-label="Kinds of data"]')
    window.click('button[aria-label="Mask /input/locker"]')
    save_and_mask(window)
    window.wait_text("/input/locker", '[aria-label="Where they stand"]')
    assert_not_stored(watchdesk.data_dir, ["quiet otter", "harbour-lamp"])

    go_to(window, "Settings")
    window.click('[role="tab"]', "Masking")
    scroll_to(window, f"{SCREEN} button", "Declare a treatment")
    window.click(f"{SCREEN} button", "Declare a treatment")
    choose(window, "A model may get", "Pseudonymized")
    window.click(f"{DIALOG} button", "Add")
    window.click(".save-bar button", "Save")
    go_to(window, "Executions")
    window.click(f'{EXECUTION} [aria-label="Leaks"] button')
    window.find('[aria-label="Observed values"] tr', "by a rule")
