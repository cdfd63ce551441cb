"""A real exporter and a real gate on one machine, and the team's server on another."""

import json
import subprocess
import sys

import pytest

from support.access import add_accounts, passphrase
from support.certificates import Authority, tls_options
from support.deciding import APPROVE, seen, verdicts
from support.gate_wire import Client
from support.leaks import assert_not_stored
from support.mcp_servers import Server as McpServer
from support.network import Network
from support.programs import PATIENCE, ROOT, Server, Watchdesk, environment, until


class Office:
    def __init__(self, folder, network):
        self.folder, self.network, self.watchdesk = folder, network, Watchdesk(folder / "data")
        self.authority = Authority(folder / "authority")
        names = ("orders", "billing")
        self.tokens = {name: self.watchdesk("token", "add", name).stdout.strip() for name in names}
        add_accounts(self.watchdesk)
        options = ("--app", *tls_options(*self.authority.issue(names=f"IP:{network.SERVER}")))
        listen = f"{network.SERVER}:0"
        self.server = Server(self.watchdesk, folder / "log", listen, launcher=network.on_server, args=options)

    def call(self, command, **arguments):
        """As a browser on the agent's machine."""
        url, jar = self.server.url, self.folder / "cookies"
        curl = ["curl", "--silent", "--fail-with-body", "--cacert", self.authority.root, "-b", jar, "-c", jar]
        curl += ["-H", f"Origin: {url}", "-H", "Content-Type: application/json", "-d", json.dumps(arguments)]
        return json.loads(self.run(*curl, f"{url}/api/{command}").stdout)

    def run(self, *command, **env):
        options = {"env": environment(env), "capture_output": True, "text": True, "timeout": PATIENCE}
        done = subprocess.run([*self.network.on_agent, *command], **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with Network() as network:
        office = Office(tmp_path_factory.mktemp("office"), network)
        network.callback(office.server.stop)
        yield office


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_an_exporter_delivers_with_its_token_and_not_without(office, protocol):
    sender = [sys.executable, ROOT / "tests/agents/otel-python/sender.py"]
    settings = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": office.server.url,
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        "OTEL_EXPORTER_OTLP_CERTIFICATE": office.authority.root,
        "OTEL_SERVICE_NAME": "orders",
        # The requests library would trust these in the place of the exporter's setting.
        "REQUESTS_CA_BUNDLE": None,
        "CURL_CA_BUNDLE": None,
    }
    before = office.watchdesk.count()
    refused = office.run(*sender, **settings).stderr
    assert ("UNAUTHENTICATED" if protocol == "grpc" else "401") in refused
    header = f"authorization=Bearer%20{office.tokens['billing']}"
    assert office.run(*sender, **settings, OTEL_EXPORTER_OTLP_HEADERS=header).stderr == ""

    assert office.watchdesk.count() == before + 1
    run = office.watchdesk.json("list")[0]
    assert (run["source"], run["input_tokens"]) == ("billing", 120)
    assert office.watchdesk.count("tandem") == office.watchdesk.count("source:billing")
    assert_not_stored(office.watchdesk.data_dir, ["kim@example.com", *office.tokens.values()])


def test_a_gate_holds_a_call_until_a_person_on_the_server_approves(office, tmp_path):
    server, token = McpServer("legacy", tmp_path / "server"), tmp_path / "token"
    token.write_text(office.tokens["orders"])
    console = ["--console", office.server.url, "--console-token-file", token, "--ca-file", office.authority.root]
    gate = Watchdesk(tmp_path / "data").command("gate", "--name", "desk", *console, "--", *server.command)
    office.call("sign_in", name="ada", passphrase=passphrase("ada"))
    with Client([*office.network.on_agent, *gate]) as agent:
        agent.send("tools/call", {"name": server.tool, "arguments": {"message": "across"}})
        [row] = until(lambda: office.call("inbox"), "the request")
        assert (row["source"], row["title"], server.effects()) == ("orders", server.tool, [])
        office.call("decide", seen=seen(row), draft=verdicts(APPROVE), confirmed=True)
        assert "across" in agent.read()
        assert server.count("across") == 1
        until(lambda: office.call("request", id=row["id"])["row"]["state"] == "delivered", "the delivery")
    assert office.watchdesk.count(f"source:orders tool:{server.tool}") == 1
