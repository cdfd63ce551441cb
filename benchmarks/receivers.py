"""Watchdesk and two other local trace viewers, each behind the few calls that the comparison makes."""

import json
import os
import sqlite3
import subprocess
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from measuring import PAGE_ROWS, Bench, page
from support.programs import ROOT, Watchdesk, direct, environment, free_port, stop, until
from support.screens import go_to

LONGEST_WAIT = 1800


def number_in(database: Path, sql: str) -> int:
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(sql).fetchone()[0]


def wait_until_searchable(watchdesk: Watchdesk) -> None:
    waiting = "SELECT EXISTS (SELECT 1 FROM unindexed)"
    until(lambda: not number_in(watchdesk.data_dir / "watchdesk.db", waiting), "the index", LONGEST_WAIT)


def timed(call: Callable[[], int]) -> tuple[int, float]:
    began = time.perf_counter()
    return call(), (time.perf_counter() - began) * 1000


class Receiver(ExitStack):
    """`rows` gives a first page's size and milliseconds: of all runs, the failed ones, or those with a word."""

    name: str
    headers: tuple[tuple[str, str], ...] = ()

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench, self.port = bench, free_port()
        self.folder, self.address = bench.folder / type(self).__name__, f"127.0.0.1:{self.port}"
        self.folder.mkdir(parents=True)

    def spawn(self, command: list[str], env: dict[str, str], probe: Callable[[], object]) -> None:
        log = self.enter_context((self.bench.folder / f"{self.folder.name}.log").open("ab"))
        env = environment({"HOME": self.folder} | env)
        self.process = subprocess.Popen(
            command, env=env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
        )
        self.callback(stop, self.process)
        until(lambda: probe() is not None, f"{self.name} to answer", 300, ignoring=OSError)

    def call(self, path: str, body: object) -> dict:
        headers = {"Content-Type": "application/json"}
        with direct.open(
            urllib.request.Request(f"http://{self.address}{path}", json.dumps(body).encode(), headers)
        ) as a:
            return json.load(a)

    def disk(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("*.db*"))

    def wait_until_searchable(self) -> None:
        """The peers search their rows, without an index that could lag."""

    def start_for_queries(self) -> None:
        self.start()

    def start(self) -> None:
        raise NotImplementedError

    def spans(self) -> int:
        raise NotImplementedError

    def rows(self, failed: bool = False, word: str = "") -> tuple[int, float]:
        raise NotImplementedError


def peer_python(peer: str) -> str:
    """Installs the peer into an environment of its own, the first time."""
    env = os.environ | {"REQUIREMENTS": f"benchmarks/requirements-{peer}.txt"}
    return subprocess.check_output([ROOT / "scripts/setup.sh", "peer", "python-path"], env=env, text=True).strip()


class Own(Receiver):
    name = "Watchdesk"

    def start(self) -> None:
        self.watchdesk = self.bench.watchdesk(self.folder.name)
        command = self.watchdesk.command("serve", "--listen", self.address)
        self.spawn(command, {}, lambda: direct.open(f"http://{self.address}/healthz").read())

    def spans(self) -> int:
        return number_in(self.folder / "watchdesk.db", "SELECT sum(step_count) FROM executions")

    def wait_until_searchable(self) -> None:
        wait_until_searchable(self.watchdesk)

    def start_for_queries(self) -> None:
        self.window = self.enter_context(self.bench.window(self.watchdesk))
        go_to(self.window, "Audit")

    def rows(self, failed: bool = False, word: str = "") -> tuple[int, float]:
        found, took = page(self.window, "status:failed" if failed else word)
        return len(found["rows"]), took


class Mlflow(Receiver):
    name = "MLflow 3.18.2"
    headers = (("x-mlflow-experiment-id", "0"),)

    def start(self) -> None:
        options = f"--host 127.0.0.1 --port {self.port} --workers 1 --backend-store-uri sqlite:///mlflow.db"
        quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "1", "MLFLOW_MODEL_CATALOG_URI": ""}
        env = quiet | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        self.spawn([peer_python("mlflow"), "-m", "mlflow", "server", *options.split()], env, self.rows)

    def spans(self) -> int:
        return number_in(self.folder / "mlflow.db", "SELECT count(*) FROM spans")

    def start_for_queries(self) -> None:
        # Without statistics, one search takes minutes.
        with closing(sqlite3.connect(self.folder / "mlflow.db")) as database:
            database.execute("ANALYZE")
        self.start()

    def rows(self, failed: bool = False, word: str = "") -> tuple[int, float]:
        search = {
            "locations": [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": "0"}}],
            "filter": "trace.status = 'ERROR'" if failed else word and f"trace.text LIKE '%{word}%'",
            "order_by": ["timestamp_ms DESC"],
            "max_results": PAGE_ROWS,
        }
        return timed(lambda: len(self.call("/api/3.0/mlflow/traces/search", search).get("traces", [])))


# Its gRPC port would listen on every interface, and no setting turns it off.
PHOENIX_WITHOUT_GRPC = """
import functools, runpy
from phoenix.server.grpc_server import GrpcServer

def switched_off(self, original, *args, **options):
    original(self, *args, **options | {"disabled": True})

GrpcServer.__init__ = functools.partialmethod(switched_off, GrpcServer.__init__)
runpy.run_module("phoenix.server.main", run_name="__main__")
"""


class Phoenix(Receiver):
    name = "Phoenix 20.26.1"

    def start(self) -> None:
        settings = {
            "HOST": "127.0.0.1",
            "PORT": self.port,
            "WORKING_DIR": self.folder,
            "DISABLE_AGENT_ASSISTANT": "true",
        }
        settings |= dict.fromkeys(["TELEMETRY_ENABLED", "ALLOW_EXTERNAL_RESOURCES", "ENABLE_MCP_SERVER"], "false")
        env = {f"PHOENIX_{name}": value for name, value in settings.items()}
        self.spawn([peer_python("phoenix"), "-c", PHOENIX_WITHOUT_GRPC, "serve"], env, self.rows)

    def spans(self) -> int:
        return number_in(self.folder / "phoenix.db", "SELECT count(*) FROM spans")

    def rows(self, failed: bool = False, word: str = "") -> tuple[int, float]:
        roots = "parent_id is None" + " and status_code == 'ERROR'" * failed
        condition = json.dumps(f"'{word}' in input.value or '{word}' in output.value" if word else roots)
        columns = "name statusCode startTime latencyMs cumulativeTokenCountTotal input { truncatedValue }"
        spans = f"spans(first: {PAGE_ROWS}, sort: {{col: startTime, dir: desc}}, filterCondition: {condition})"
        query = f"{{ projects(first: 1) {{ edges {{ node {{ {spans} {{ edges {{ node {{ {columns} }} }} }} }} }} }} }}"

        def ask() -> int:
            [project] = self.call("/graphql", {"query": query})["data"]["projects"]["edges"]
            return len(project["node"]["spans"]["edges"])

        return timed(ask)
