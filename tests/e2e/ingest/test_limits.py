"""The cheap ones of the trials that `make bench ARGS=limits` runs in full."""

import json

import pytest

from support import limits
from support.programs import PATIENCE

CHEAP = {
    "Levels of JSON: 128",
    "Levels of JSON: 129",
    "Events of a span: 100,001",
    "Characters in a request's id: 256",
    "Characters in a request's id: 257",
    "Empty attributes",
    "Empty values in an array",
    "Empty log records",
    "Empty points",
    "Numbers in a request",
    "Numbers in another tool's file",
}
TRIALS = {trial.name: trial for trial in limits.stated() + limits.dense(3_000_000)}


@pytest.mark.parametrize("name", sorted(CHEAP))
def test_it_is_stored_or_refused_by_name_under_a_cap_on_memory(name, watchdesk, tmp_path):
    limits.attempt(TRIALS[name], watchdesk, tmp_path / "serve.log", PATIENCE * 3)


def test_a_heavy_output_is_shown_as_it_came(watchdesk):
    numbers = limits.repeated("7", 200_000)
    watchdesk("import", "-", stdin=limits.run(f'"output":{numbers}'))
    assert watchdesk.json("show", "a")["output"] == json.loads(numbers)
    assert "Output\n  [7,7," in watchdesk("show", "a").stdout
