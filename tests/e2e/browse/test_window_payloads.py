"""How a source's data is drawn: treatments, masks, and text that tries to be more than text."""

from support.programs import SAMPLE
from support.screens import DIALOG, EXECUTION, ROW, STEP, STEP_PANE, open_run, toggle_filter, wait_agents

PROTECTED = ["Ines Okafor", "ines.okafor", "DE89370400440532013000", "4111 1111 1111", "Linden Row"]

# For each line of the input tree: its key, its treatment, and whether its value is masked.
INPUT = """
return [...document.querySelectorAll('[aria-label="Input"] .json-line')].map((line) => [
  line.querySelector(".json-key").innerText,
  line.querySelector("[data-treatment]")?.dataset.treatment ?? null,
  line.querySelector(".mask") !== null,
]);
"""


def assert_masked(window):
    page = window.js("return document.documentElement.outerHTML")
    assert [value for value in PROTECTED if value in page] == []


def test_treatments_and_masks_are_separate_indicators(open_window, watchdesk):
    watchdesk("import", SAMPLE)
    window = open_window()
    window.find(ROW, "Refund desk")
    listed = window.js(
        "return Object.fromEntries([...document.querySelectorAll(arguments[0])].map((row) =>"
        " [row.querySelector('.agent').innerText, row.querySelector('[data-visibility]')?.textContent ?? null]))",
        ROW,
    )
    assert [listed.pop(agent) for agent in ("Refund desk", "Fraud check", "Freight advisor")] == [
        "Mixed",
        "Restricted",
        "Raw access",
    ]
    assert list(listed.values()) == [None]

    open_run(window, "Refund desk")
    window.find(f'{EXECUTION} header [data-visibility="mixed"]')
    assert window.js(INPUT) == [
        ["order", None, False],
        ["customer", "pseudonymized", False],
        ["name", None, True],
        ["email", None, True],
        ["iban", "raw", True],
        ["card", "forbidden", True],
        ["note", None, False],
        ["date_of_birth", "forbidden", False],
    ]
    window.wait_text("demo-large is unavailable", '[aria-label="Warnings"]')
    window.wait_text("Required and called", '[aria-label="Tools"]')
    window.find('[aria-label="Conclusion"] strong', "48.50 EUR")
    window.find('[aria-label="Memory used"] .mask')
    assert_masked(window)

    window.click('[role="tab"]', "Input visibility")
    window.wait_text("This records disclosure and is not the exact prompt.")
    assert sorted(row.split()[:3] for row in window.texts('[aria-label="Annotations"] tbody tr')) == [
        ["/card", "Forbidden", "Recorded"],
        ["/customer", "Pseudonymized", "Recorded"],
        ["/customer/iban", "Raw", "Recorded"],
        ["/date_of_birth", "Forbidden", "Not"],
    ]

    window.click('[role="tab"]', "Trace")
    window.click(f'{STEP}:has([data-risk="high"])')
    window.wait_text("9007199254740993", f'{STEP_PANE} [aria-label="Result"]')
    assert len(window.all(f'{STEP_PANE} [aria-label="Arguments"] .mask[data-step="s9"]')) == 2
    assert_masked(window)

    window.click('[role="tab"]', "About")
    window.wait_text("customer-care", '[aria-label="Process"]')
    window.click('[role="tab"]', "Raw")
    window.find(f"{EXECUTION} pre .mask")
    assert_masked(window)

    open_run(window, "Freight advisor", "Overview")
    window.wait_text("Resume the topic", '.message[data-platform="true"]')
    window.wait_text("Where is parcel 881?", '.message[data-platform="false"]')

    toggle_filter(window, "Visibility", "Restricted")
    wait_agents(window, "Fraud check")
    open_run(window, "Fraud check")
    window.wait_text("masked at its source", '[aria-label="Input"] .mask')


def test_hostile_text_stays_text(open_window, watchdesk):
    html = '<img src="/x.png" onerror="document.title=1"><script>document.title=2</script>'
    imitation = "[masked:email:3f9a12] \ufdd0sensitive:card:abcdef:01:1111\ufdd1"
    conclusion = [
        html,
        imitation,
        "![pixel](http://127.0.0.1:9/pixel.png)",
        "[your bank](http://127.0.0.1:9/login) and [a script](javascript:document.title=3)",
        "Wrote to **ada_lind@example.org** and `ada_lind@example.org`.",
    ]
    watchdesk.add(
        {
            "id": "hostile",
            "status": "failed",
            "agent": "<b>Bold</b>",
            "error": html,
            "input": {html: imitation},
            "conclusion": "\n\n".join(conclusion),
        }
    )
    window = open_window()
    open_run(window, "<b>Bold</b>")
    window.until(lambda: window.js("return location.pathname") != "/executions", "the run's URL")
    before = window.js("return [document.title, location.href]")

    for part in ("Why it failed", "Conclusion", "Input"):
        window.wait_text(html, f'[aria-label="{part}"]')
    assert (
        window.js("return document.querySelectorAll('main :is(img, script, iframe, a:not([data-place]))').length") == 0
    )
    assert window.text().count("[masked:email:3f9a12]") == 3
    assert [chip.split()[:2] for chip in window.texts(f"{EXECUTION} .mask")] == [["email", "example.org"]] * 2
    window.wait_text("Image not loaded")

    window.click(".markdown button", "your bank")
    window.wait_text("http://127.0.0.1:9/login", DIALOG)
    window.find(f"{DIALOG} button", "Open in browser")
    window.click(f"{DIALOG} button", "Cancel")
    window.click(".markdown button", "a script")
    window.wait_text("This link cannot be opened", DIALOG)
    assert window.all(f"{DIALOG} button", "Open in browser") == []
    assert window.js("return [document.title, location.href]") == before
