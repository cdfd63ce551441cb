"""The cheap ones of the trials that `make bench ARGS=limits` runs in full."""

import json

from support import limits
from support.programs import PATIENCE, Server

CHEAP = ("Events of a span: 500,001", "Empty attributes", "Empty log records", "Numbers in a request")


def test_dense_input_is_refused_by_name_under_a_cap_on_memory(watchdesk, tmp_path):
    trials = {trial.name: trial for trial in limits.stated() + limits.dense(3_000_000)}
    token, server = watchdesk("token").stdout.strip(), Server(watchdesk, tmp_path / "serve.log")
    try:
        with limits.Capped(server.process, 150, PATIENCE * 3):
            for trial in map(trials.get, CHEAP):
                assert trial.refusal in limits.post(server.listen, trial.path, trial.body(), token)[1], trial.name
    finally:
        server.stop()
    assert (watchdesk.count(), watchdesk.json("inbox")) == (0, [])


def test_a_heavy_output_is_shown_as_it_came(watchdesk):
    numbers = limits.repeated("[[[[[[[[7]]]]]]]]", 70_000)
    watchdesk("import", "-", stdin=limits.run(f'"output":{numbers}'))
    assert watchdesk.json("show", "a")["output"] == json.loads(numbers)
    assert "Output\n  [[[[[[[[[7]" in watchdesk("show", "a").stdout
