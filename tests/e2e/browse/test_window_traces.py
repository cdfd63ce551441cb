"""Large, heavy and unfinished traces in the window."""

from support.screens import EXECUTION, QUERY, ROW, SELECTED, STEP, STEP_PANE, open_run, post, toggle_filter, wait_agents


def step(name, parent=None, status="completed", **more):
    return {"id": name, "name": name, "parent_id": parent, "status": status, **more}


def test_one_key_jumps_to_the_failure_among_50201_steps(open_window, watchdesk):
    steps = [step("root")]
    for child in range(200):
        steps.append(step(f"child-{child}", "root"))
        steps += [step(f"leaf-{child}-{leaf}", f"child-{child}") for leaf in range(250)]
    steps[-1] |= {"status": "failed", "error": "The last leaf broke."}
    watchdesk.add({"id": "large", "status": "failed", "agent": "Crawler", "steps": steps})
    window = open_window()
    open_run(window, "Crawler")
    window.find('[role="tab"]', "50,201")

    window.keys("e")
    window.find(STEP + SELECTED, "leaf-199-249")
    window.wait_text("The last leaf broke.", STEP_PANE)
    assert len(window.all(STEP)) < 100

    window.keys("ArrowLeft")
    window.find(f'{STEP}{SELECTED}[aria-expanded="true"]', "child-199")
    window.click("button", "Fold all")
    window.until(lambda: len(window.all(STEP)) == 1, "one row")
    window.fill('input[aria-label="Find in the trace"]', "leaf-123-77")
    window.find(STEP + SELECTED, "leaf-123-77")


def test_heavy_inputs_are_clamped_and_an_image_is_a_chip(open_window, watchdesk):
    image = "data:image/png;base64," + "iVBO" * (5_000_000 // 3)
    watchdesk.add(
        {"id": "long", "status": "completed", "agent": "Reader", "input": {"text": "word " * 400_000 + "finis"}},
        {"id": "image", "status": "completed", "agent": "Viewer", "input": {"photo": f"{image} heron"}},
    )
    window = open_window()
    open_run(window, "Reader")
    window.find("button", "Show all (2,000,005 characters)")
    assert len(window.text(EXECUTION)) < 5000
    window.click("button", "Show all")
    window.until(lambda: window.js("return document.querySelector('.json').textContent.includes('finis')"))

    window.fill(QUERY, "heron")
    wait_agents(window, "Viewer")
    open_run(window, "Viewer")
    window.wait_text("image/png 5.0 MB", ".chip")
    window.wait_text("heron", '[aria-label="Input"]')
    assert "iVBO" not in window.text()


def test_the_selection_survives_steps_that_arrive_out_of_order(open_window):
    window = open_window()
    window.wait_text("No request has arrived yet")

    def send(name, number, parent=None):
        span = {
            "traceId": "5b8efff798038103d269b633813fc60c",
            "spanId": f"{number:016x}",
            "parentSpanId": f"{parent:016x}" if parent else "",
            "name": name,
            "startTimeUnixNano": str((1_773_133_200 + number) * 10**9),
            "endTimeUnixNano": str(1_773_133_260 * 10**9),
        }
        resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
        body = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [span]}]}]}
        assert post(window.listen, "/v1/traces", body) == 200

    send("the child", 2, parent=1)
    window.click(ROW)
    window.click('[role="tab"]', "Trace")
    window.click(STEP, "the child")
    window.find(STEP + SELECTED, "Orphan")

    send("the root", 1)
    window.find(f'{STEP}{SELECTED}[aria-level="2"]', "the child")
    send("the child", 2, parent=1)
    send("the stray", 3, parent=99)
    window.find(STEP, "the stray")

    assert window.texts(f"{STEP} .line") == ["the root", "the child", "the stray"]
    assert ["Orphan" in row for row in window.texts(STEP)] == [False, False, True]
    assert window.texts(f"{STEP}{SELECTED} .line") == window.texts(f"{STEP_PANE} > header h3") == ["the child"]
    assert len(window.all(ROW)) == len(window.all(ROW + SELECTED)) == 1


def test_a_click_in_the_header_lists_the_runs_of_a_masked_user_or_a_metadata_value(open_window, watchdesk):
    def run(agent, at, user, plan):
        about = {"user_id": f"{user}@example.com", "metadata": {"plan": plan}}
        return {"id": agent, "status": "completed", "agent": agent, "started_at": 1_773_000_000 - at, **about}

    watchdesk.add(run("First", 1, "ines", "pro"), run("Second", 2, "ines", "free"), run("Third", 3, "kim", "pro"))
    window = open_window()
    open_run(window, "First")

    window.click(".dimensions a", "User")
    wait_agents(window, "First", "Second")
    window.click(".dimensions a", "pro")
    wait_agents(window, "First", "Third")


def test_a_degraded_run_leads_to_its_loop_and_takes_a_note(open_window, watchdesk):
    calls = [
        step(f"call-{n}", "root", kind="tool", input={"invoice": 7}, output={"error": "No such field"})
        | {"name": "bill"}
        for n in range(5)
    ]
    ran = {"status": "completed", "input": "Where is my invoice?", "output": "Sorry, I cannot tell."}
    watchdesk.add(
        {"id": "bad", "agent": "Broken", "metadata": {"plan": "pro"}, "steps": [step("root"), *calls], **ran},
        {"id": "good", "agent": "Sound", "metadata": {"plan": "free"}, **ran},
    )
    window = open_window()
    toggle_filter(window, "Status", "Degraded")
    wait_agents(window, "Broken")
    assert all(text in window.text(ROW) for text in ("Degraded", ran["input"], ran["output"]))
    window.click(".toolbar button", "Export and columns")
    window.click('[role="menuitemcheckbox"]', "meta.plan")
    window.keys("Escape")
    window.find(f"{ROW} .cell-keyed", "pro")

    open_run(window, "Broken")
    window.click('[aria-label="Why it is degraded"] button', "Go to the step")
    window.find(STEP + SELECTED, "Loop \N{MULTIPLICATION SIGN}5")
    assert window.texts(f"{STEP} .step-detail") == ["", "invoice: 7"]
    window.keys("Enter")
    window.until(lambda: len(window.all(STEP)) == 6, "each repeat")

    window.keys("n")
    window.type(f"{STEP_PANE} textarea", "Ask kim@example.org")
    window.type(f'{STEP_PANE} input[name="labels"]', "billing")
    window.click(f"{STEP_PANE} button", "Save the note")
    window.find(f"{STEP_PANE} .note .mask")
    window.fill(QUERY, "")
    wait_agents(window, *[row["agent"] for row in watchdesk.json("list")])
    window.click(".toolbar button", "Filter by user, tag, label, score or metadata")
    window.click('[role="menuitem"]', "Label")
    window.click('[role="menuitemcheckbox"]', "billing")
    wait_agents(window, "Broken")
