"""The start screen: its figures, the lists behind them, and the price table."""

from support.access import submit
from support.inbox import CARD, Agent
from support.mapped_http import ago
from support.screens import DIALOG, QUERY, ROW, SCREEN, go_to, wait_agents

TILE = f"{SCREEN} .tile"
BREAKDOWN = '[aria-label="Breakdown"]'


def run(agent, status, hours, **more):
    usage = {"model": "atlas", "input_tokens": 1_000_000, "output_tokens": 0}
    return {"id": agent, "agent": agent, "status": status, "started_at": ago(hours=hours), **usage, **more}


def follow(window, selector, text, *agents):
    window.js("arguments[0].scrollIntoView({block: 'center'})", window.find(selector, text))
    window.click(selector, text)
    window.find(f'{SCREEN}[aria-label="Executions"]')
    wait_agents(window, *agents)
    window.keys("Alt+ArrowLeft")
    window.find(f'{SCREEN}[aria-label="Overview"]')


def test_it_is_the_start_screen_and_each_figure_opens_its_list(open_window, watchdesk):
    watchdesk.add(
        run("Billing", "failed", 2, error="Timeout after 30 s", ended_at=ago(hours=1)),
        run("Refunds", "failed", 60, error="Timeout after 45 s"),
        run("Triage", "completed", 100, model="other", cost=0.5),
        run("Old", "failed", 24 * 20),
    )
    window = open_window(link=None)
    window.find(TILE, "66.7%")
    assert window.texts(f"{TILE} b") == ["3", "66.7%", "0%", "1h 0m", "3M", "$0.50+"]
    window.find(TILE, "unknown for 2 runs")

    follow(window, TILE, "Failure rate", "Billing", "Refunds")
    follow(window, f"{BREAKDOWN} a", "Triage", "Triage")
    window.click(f'{BREAKDOWN} [role="radio"]', "Model")
    follow(window, f"{BREAKDOWN} a", "other", "Triage")
    follow(window, '[aria-label="Duration"] a', "1h 0m", "Billing")
    window.js("arguments[0].scrollIntoView()", window.find(TILE))
    window.drag('[aria-label="Failure rate over time"] .bars', 0.9, 0.995)
    wait_agents(window, "Billing")
    assert "status:failed" in window.value(QUERY)

    go_to(window, "Overview")
    window.click(f'{SCREEN} [role="radio"]', "30 days")
    window.find(TILE, "75.0%")
    Agent(window, watchdesk).ask("q", "Which account?")
    window.js("arguments[0].scrollIntoView()", window.find('[aria-label="Waiting for you"] .panel-row'))
    window.click('[aria-label="Waiting for you"] .panel-row', "Which account?")
    window.find(CARD, "Which account?")


def test_a_query_narrows_it_and_the_list_says_what_stands_out(open_window, watchdesk):
    def desk(hours):
        status = "failed" if hours < 60 and hours % 4 == 0 else "completed"
        return run("Desk", status, hours, id=f"r{hours}", revision="2.14" if hours < 60 else "2.13")

    watchdesk.add(*map(desk, range(2, 200, 2)), run("Other", "failed", 1))
    window = open_window(link=None)
    window.fill('input[aria-label="Filter the overview"]', "agent:desk ")
    window.find(TILE, "14 failed")
    window.until(lambda: "q=agent%3Adesk" in window.js("return location.search"), "the query in the URL")
    window.find(f"{SCREEN} .tile-change", "up from 0%")
    window.find('[aria-label="Runs over time"] .plot', "2.14")

    window.click(TILE, "Failure rate")
    window.click(".list-stands-out button", "revision 2.14")
    window.find(".finding", "100% of these")
    window.click(".finding", "2.14")
    window.until(lambda: window.value(QUERY).endswith("status:failed revision:2.14"), "the narrowed query")
    window.find(".list-stands-out", "Nothing stands out")


def test_a_price_gives_stored_runs_a_marked_cost(open_window, watchdesk):
    watchdesk.add(run("Old", "completed", 24 * 90))
    window = open_window(link=None)
    window.find(TILE, "unknown for 1 run")
    window.js("arguments[0].scrollIntoView()", window.find(f"{SCREEN} button", "Prices"))
    window.click(f"{SCREEN} button", "Prices")
    window.find(SCREEN, "Shipped with Watchdesk, as of 20")
    window.click(f"{SCREEN} button", "Add a price")
    submit(window, model="atlas", input="2,5", output="10")
    window.find(DIALOG, "Input must be a number")
    submit(window, input="2.5")
    window.wait_gone(DIALOG)
    go_to(window, "Overview")
    window.find(TILE, "≈$2.50")
    go_to(window, "Executions")
    window.find(ROW, "≈$2.50")
