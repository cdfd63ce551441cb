"""`serve --tls-cert`, with certificates as users have them."""

import http.client
import json
import socket
import ssl
import time
from contextlib import ExitStack, closing

import pytest

from support.certificates import EC, RSA, Authority, openssl, tls_options
from support.gate_wire import Wire
from support.programs import PATIENCE, request, until


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


def address(server):
    return server.url.removeprefix("https://")


def connect(server, authority):
    return closing(http.client.HTTPSConnection(address(server), timeout=PATIENCE, context=authority.context()))


def get(connection, path="/healthz", **headers):
    connection.request("GET", path, headers=headers)
    answer = connection.getresponse()
    return answer.status, answer.read().decode()


def served_name(server, authority):
    with connect(server, authority) as connection:
        assert get(connection) == (200, "ok\n")
        return connection.sock.getpeercert()["subject"][0][0][1]


def written(path, text):
    path.write_bytes(text.encode())
    return path


def test_every_usual_kind_of_file_serves(start_serve, authority, tmp_path):
    (rsa, rsa_key), (ec, ec_key) = authority.issue("rsa", RSA), authority.issue("ec", EC)
    pkcs1, sec1 = (openssl("pkey", "-traditional", "-in", key) for key in (rsa_key, ec_key))
    assert "BEGIN RSA PRIVATE KEY" in pkcs1
    assert "BEGIN EC PRIVATE KEY" in sec1
    curve = openssl("ecparam", "-name", "prime256v1")
    root_first = authority.root.read_text() + authority.intermediate[0].read_text() + openssl("x509", "-in", ec)
    from_windows = "\ufeff" + (ec_key.read_text() + "Bag Attributes\n" + ec.read_text()).replace("\n", "\r\n")
    both = written(tmp_path / "both", from_windows)
    for name, options in [
        ("rsa", tls_options(rsa, rsa_key)),
        ("rsa", tls_options(rsa, written(tmp_path / "pkcs1", pkcs1))),
        ("ec", tls_options(written(tmp_path / "bundle", root_first), written(tmp_path / "sec1", curve + sec1))),
        ("ec", tls_options(both, both)),
        ("ec", ("--tls-cert", both)),
    ]:
        server = start_serve(args=options)
        assert served_name(server, authority) == name
        server.stop()


def test_a_bad_file_is_named_with_its_cause(watchdesk, authority, tmp_path):
    (certificate, key), (_, other_key) = authority.issue("one"), authority.issue("other")
    encrypt = ("pkey", "-in", key, "-aes128", "-passout", "pass:secret")
    p521 = openssl("genpkey", "-algorithm", "ec", "-pkeyopt", "ec_paramgen_curve:P-521")
    for files, at_fault, cause in [
        ((tmp_path / "none", key), 0, "No such file"),
        ((certificate, tmp_path), 1, "cannot be read"),
        ((key, certificate), 0, "holds no certificate"),
        ((written(tmp_path / "cut", certificate.read_text()[:200]), key), 0, "is damaged"),
        ((certificate, certificate), 1, "holds no private key"),
        ((certificate, other_key), 1, "does not match"),
        ((certificate, written(tmp_path / "pkcs8", openssl(*encrypt))), 1, "is encrypted"),
        ((certificate, written(tmp_path / "old", openssl(*encrypt, "-traditional"))), 1, "is encrypted"),
        ((certificate, written(tmp_path / "p521", p521)), 1, "not of a supported kind"),
    ]:
        said = watchdesk("serve", "--listen", "0", *tls_options(*files), status=1).stderr
        assert cause in said
        assert str(files[at_fault]) in said
    assert "--tls-key" in watchdesk("serve", "--listen", "0", "--tls-cert", certificate, status=1).stderr
    assert "--tls-cert" in watchdesk("serve", "--listen", "0", "--tls-key", key, status=2).stderr


def test_a_renewal_is_taken_up_once_it_is_whole(watchdesk, start_serve, authority):
    (certificate, key), (renewed, renewed_key) = authority.issue("first"), authority.issue("second")
    server = start_serve(args=tls_options(certificate, key))
    with connect(server, authority) as lasting:
        assert get(lasting)[0] == 200
        certificate.write_text(renewed.read_text())
        assert served_name(server, authority) == "first"
        key.write_text(renewed_key.read_text())
        assert served_name(server, authority) == "second"
        _, metrics = get(lasting, "/metrics", Authorization=f"Bearer {watchdesk('token').stdout.strip()}")
    expiry = int(metrics.partition("\nwatchdesk_tls_certificate_expiry_timestamp_seconds ")[2].split()[0])
    assert round((expiry - time.time()) / 86_400) == 30


def test_plain_http_is_told_what_to_do_and_this_machine_still_finds_it(watchdesk, start_serve, authority, tmp_path):
    server = start_serve(args=tls_options(*authority.issue()))
    token = {"Authorization": f"Bearer {watchdesk('token').stdout.strip()}"}
    for path, body in (("/healthz", None), ("/", None), ("/metrics", None), ("/v1/executions", b'{"id": "a"}')):
        status, answer = request(f"http://{address(server)}", path, body, headers=token)
        assert status == 400
        assert "https://" in json.loads(answer)["message"]
    assert watchdesk.count() == 0

    assert f"OTEL_EXPORTER_OTLP_ENDPOINT={server.url}" in watchdesk("connect", "langchain").stdout
    with Wire(watchdesk, tmp_path / "gate", "--console", address(server)) as agent:
        agent.say()
        [row] = until(lambda: watchdesk.json("inbox"), "the gate's request")
        assert (row["title"], row["state"]) == ("say", "open")


def test_stalled_handshakes_give_way(start_serve, authority):
    # That leaves room for 200 connections.
    few_files = ("prlimit", "--nofile=400:400")
    server = start_serve(args=tls_options(*authority.issue()), launcher=few_files)
    host, port = address(server).split(":")
    with ExitStack() as stalled:
        for _ in range(250):
            stalled.enter_context(socket.create_connection((host, port))).send(b"\x16\x03\x01")

        def is_served():
            with connect(server, authority) as connection:
                return get(connection)[0] == 200

        until(is_served, "room for a sender", ignoring=(ssl.SSLError, OSError))
