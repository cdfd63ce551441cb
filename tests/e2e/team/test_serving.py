"""Starting `watchdesk serve --app`, and what the program itself serves."""

import gzip
import re
import shlex

from support.access import add_accounts, logged, passphrase
from support.certificates import Authority, tls_options
from support.team import Team


def test_it_says_how_to_make_the_admin_that_it_needs_and_then_serves_the_ui(watchdesk, tmp_path):
    refusal = watchdesk("serve", "--app", "--listen", "127.0.0.1:0", status=1).stderr
    program, option, folder, *command = shlex.split(re.search("`(.*)`", refusal)[1].replace("NAME", "ada"))
    assert (program, option, folder) == ("watchdesk", "--data-dir", str(watchdesk.data_dir))
    watchdesk(*command, "--passphrase-stdin", stdin=passphrase("ada") + "\n")

    team = Team(watchdesk, tmp_path / "team.log")
    try:
        page = team.stranger().request("/executions").body.decode()
        style = re.search(r'href="(/assets/[^"]+\.css)"', page)[1]
        plain, packed = (
            team.stranger().request(style, headers={"Accept-Encoding": way}) for way in ("identity", "gzip")
        )
        assert plain.getheader("Content-Type") == "text/css"
        assert gzip.decompress(packed.body) == plain.body

        agent, ada = team.agent(), team.sign_in("ada")
        events = ada.events()
        agent.ask("refund-1", "Refund it?")
        events.wait_for("inbox")
        assert len(ada("inbox")) == 1
        for number in range(12):
            assert team.stranger().post("sign_in", name=f"eve {number}", passphrase="a guess").status == 401
    finally:
        assert team.stop() == 0
    events.wait_for_end()
    # Ten by themselves, and the rest as one when it stops.
    assert logged(watchdesk, "sign_in").count(("(unknown name)", "sign_in", "refused")) == 11


def test_beyond_loopback_it_refuses_plain_http(watchdesk):
    refusal = watchdesk("serve", "--app", "--listen", "127.0.0.1:0", "--listen", "0.0.0.0:0", status=1).stderr
    assert "--tls-cert" in refusal
    assert "--public-url" in refusal
    assert "https://" in watchdesk("serve", "--app", "--public-url", "http://desk.example", status=2).stderr


def test_under_tls_it_answers_to_its_certificates_names_and_to_its_address(watchdesk, tmp_path):
    add_accounts(watchdesk)
    authority = Authority(tmp_path / "tls")
    options = tls_options(*authority.issue(names="DNS:desk.example,IP:127.0.0.1"))
    team = Team(watchdesk, tmp_path / "team.log", args=options, tls=authority.context())
    try:
        ada = team.stranger()
        cookie = ada.post("sign_in", name="ada", passphrase=passphrase("ada")).getheader("Set-Cookie")
        assert {"HttpOnly", "SameSite=Strict", "Secure"} <= set(cookie.split("; "))
        assert ada("inbox") == []
        for host, scheme, status in [
            ("desk.example", "https", 200),
            ("desk.example", "http", 401),
            ("other.example", "https", 401),
        ]:
            headers = {"Host": host, "Origin": f"{scheme}://{host}"}
            assert ada.request("/api/inbox", b"{}", headers).status == status, (host, scheme)
    finally:
        team.stop()
