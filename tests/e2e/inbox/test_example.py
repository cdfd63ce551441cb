"""The documented pydantic-ai agent, decided in the real window."""

import re
import subprocess
import sys

from support.deciding import APPROVE, Desk, edit, reject, verdicts
from support.programs import PATIENCE, ROOT, environment, stop, until

EXAMPLE = ROOT / "examples" / "approval_hook.py"
QUIET = {"PYDANTIC_AI_NO_VERSION_CHECK": "1", "PYDANTIC_AI_NO_BANNER": "1", "OTEL_SDK_DISABLED": "true"}


def test_an_approval_refunds_once_and_a_rejection_never(open_window, watchdesk, tmp_path):
    window = open_window()
    window.find("nav")
    desk = Desk(window, watchdesk)
    own = {"WATCHDESK_URL": f"http://{window.listen}", "WATCHDESK_TOKEN": watchdesk("token").stdout.strip()}
    env = environment(own | QUIET | {"PYDANTIC_AI_HOME": tmp_path})

    def printed_after(verdict):
        run = subprocess.Popen([sys.executable, EXAMPLE], env=env, stdout=subprocess.PIPE, start_new_session=True)
        try:
            [row] = until(lambda: desk.invoke("inbox"), "the agent's request")
            desk.decide(row, verdicts(verdict), confirmed=True)
            return run.communicate(timeout=PATIENCE)[0].decode().splitlines()
        finally:
            stop(run)

    assert printed_after(APPROVE) == ["Refunding 20 EUR for order 1042", "Outcome: refunded"]
    assert printed_after(reject("Already paid")) == ["Outcome: Already paid"]
    less = edit('{"order": 1042, "euros": 5}')
    assert printed_after(less) == ["Refunding 5 EUR for order 1042", "Outcome: refunded"]
    assert [row["state"] for row in watchdesk.json("inbox", "--all")] == ["delivered"] * 3


def test_the_manual_quotes_the_example():
    quoted = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "agents.md").read_text(), re.DOTALL)
    assert quoted
    assert [code for code in quoted if code not in EXAMPLE.read_text()] == []
