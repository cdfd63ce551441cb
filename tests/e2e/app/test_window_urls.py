"""Every place has a URL."""

from support.screens import EXECUTION, QUERY, SCREEN, SELECTED, go_to

URL = "return location.pathname + location.search"


def test_a_url_opens_its_place_and_back_returns_to_it(open_window, watchdesk):
    steps = [{"id": f"s{number}", "name": f"step {number}", "kind": "tool"} for number in range(2)]
    watchdesk.add({"id": "a", "status": "failed", "agent": "Refunds", "steps": steps})
    url = f"/executions/{watchdesk.json('show', 'a')['id']}/trace?q=status%3Afailed&step=s1"
    window = open_window()
    window.find(QUERY)

    window.js("location.assign(arguments[0])", url)
    window.find(f"{SCREEN} {EXECUTION} {SELECTED}", "step 1")
    assert window.value(QUERY) == "status:failed"

    go_to(window, "Sources")
    go_to(window, "Settings")
    assert window.js(URL) == "/settings/general"
    # The second press comes before the history has answered the first.
    window.js("arguments[0].click(); arguments[0].click()", window.find("nav button", "Back"))
    window.find(f"{SCREEN} {EXECUTION} {SELECTED}", "step 1")
    assert window.js(URL) == url
