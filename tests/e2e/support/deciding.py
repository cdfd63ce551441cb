"""Decides requests through the commands that the window's page calls. No other program may decide."""

from contextlib import contextmanager

from support.programs import Watchdesk, until
from support.window import Window

INVOKE = """
return rpc(...arguments).then((value) => ({ value: value ?? null }), (failure) => ({ failure }));
"""
APPROVE = {"type": "approve"}
ACCEPT = {"type": "accept"}


def reject(reason=""):
    return {"type": "reject", "reason": reason}


def edit(json):
    return {"type": "edit", "json": json}


def verdicts(*each):
    return {"type": "verdicts", "verdicts": each}


def text(answer):
    return {"type": "text", "text": answer}


def json_text(answer):
    return {"type": "json", "json": answer}


def seen(row):
    return {"id": row["id"], "digest": row["digest"]}


class CommandError(Exception):
    pass


class Desk:
    """A window and the command line on its data directory. `run` is always the source's id of an execution."""

    def __init__(self, window, watchdesk):
        self.window = window
        self.watchdesk = watchdesk

    def invoke(self, command, **arguments):
        answer = self.window.js_with_rpc(INVOKE, command, arguments)
        if "failure" in answer:
            raise CommandError(answer["failure"])
        return answer["value"]

    def execution_id(self, run):
        until(lambda: self.watchdesk.count(run), f"{run} to be synced")
        return self.watchdesk.json("show", run)["id"]

    def requests(self, run):
        """Every request of the run, settled ones included."""
        return self.invoke("requests_of", id=self.execution_id(run))

    def open_requests(self, run, count=1, besides=()):
        """Waits until the run has that many open requests, leaving out the rows in `besides`."""
        execution, known = self.execution_id(run), {row["id"] for row in besides}

        def found():
            rows = self.invoke("requests_of", id=execution)
            rows = [row for row in rows if row["state"] == "open" and row["id"] not in known]
            return rows if len(rows) == count else None

        return until(found, f"{count} open requests of {run}")

    def view(self, row):
        return self.invoke("request", id=row["id"])

    def becomes(self, row, state):
        """Waits for the request's state, and returns its view."""
        until(lambda: self.view(row)["row"]["state"] == state, f"the request to be {state}")
        return self.view(row)

    def decide(self, row, draft, confirmed=False):
        """Decides the request as `row` showed it. Returns the row afterwards."""
        return self.invoke("decide", seen=seen(row), draft=draft, confirmed=confirmed)

    def cancel(self, run):
        self.invoke("cancel_run", id=self.execution_id(run))


@contextmanager
def open_desk(folder):
    """A window on a new data directory in `folder`, for a module's tests to share."""
    watchdesk = Watchdesk(folder / "data")
    window = Window.on(watchdesk, folder)
    try:
        window.find("nav button")
        yield Desk(window, watchdesk)
    finally:
        window.close()
