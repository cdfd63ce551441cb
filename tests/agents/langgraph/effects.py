"""A record of everything that the graphs' tools really did, for the tests to count."""

import json
from pathlib import Path
from typing import Any

from langgraph.config import get_config


def thread_file(suffix: str) -> Path:
    return Path(__file__).with_name(get_config()["configurable"]["thread_id"] + suffix)


def record(name: str, value: Any) -> None:
    with thread_file(".effects").open("a") as effects:
        effects.write(json.dumps([name, value]) + "\n")
