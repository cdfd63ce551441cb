"""Many senders at once, under the limits on open files that systems have."""

import resource
import socket
from contextlib import ExitStack
from http.client import HTTPResponse

import pytest

from support.programs import PATIENCE

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
UNFINISHED = b"POST /v1/executions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n"


@pytest.fixture
def connect():
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with ExitStack() as sockets:
        yield lambda address: sockets.enter_context(socket.create_connection(tuple(address.split(":")), PATIENCE))


def status(connection, request=HEALTH):
    connection.sendall(request)
    with HTTPResponse(connection) as answer:
        answer.begin()
        answer.read()
        return answer.status


def log(watchdesk):
    return "".join(file.read_text() for file in (watchdesk.data_dir / "logs").iterdir())


def test_five_thousand_kept_alive_senders_are_served(watchdesk, start_serve, connect):
    address = start_serve(launcher=["prlimit", "--nofile=1024:"]).listen
    senders = [connect(address) for _ in range(5000)]
    assert {status(sender) for sender in [*senders, senders[0]]} == {200}
    assert "too many connections" not in log(watchdesk)


def test_past_the_limit_the_longest_idle_gives_way(watchdesk, start_serve, connect):
    address = start_serve(launcher=["prlimit", "--nofile=128"]).listen
    senders = []
    for _ in range(200):
        senders.append(connect(address))
        assert status(senders[-1]) == 200
    assert (senders[0].recv(1), status(senders[-2])) == (b"", 200)
    assert log(watchdesk).count("too many connections") == 1


def test_when_none_is_idle_the_answer_is_a_503_and_nobody_is_cut_off(start_serve, connect):
    address = start_serve(launcher=["prlimit", "--nofile=128"]).listen
    senders = [connect(address) for _ in range(64)]
    for sender in senders:
        sender.sendall(UNFINISHED)
        assert sender.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    assert {status(connect(address)) for _ in range(100)} == {503}
    assert {status(sender, b"[]") for sender in senders} == {200}
    assert status(connect(address)) == 200
