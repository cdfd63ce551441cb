"""The two .debs, made from the debug build and unpacked outside the checkout."""

import gzip
import re
import shlex
import subprocess

import pytest

from support.access import add_accounts
from support.programs import ROOT, SAMPLE, Server, Watchdesk, binary, environment
from support.screens import SCREEN
from support.window import Window


def run(*command, **env):
    return subprocess.run(command, env=environment(env), check=True, capture_output=True, text=True).stdout


def unpacked(folder, *kind):
    command = [ROOT / "packaging" / "deb.sh", binary("watchdesk").parent, folder, *kind]
    built = run(*command, DPKG_DEB_COMPRESSOR_TYPE="none").strip()
    run("dpkg-deb", "--extract", built, folder)
    return built, folder / "usr"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def server_package(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("server-package"), "server")


def test_it_has_what_a_desktop_and_a_shell_need(package):
    deb, usr = package
    assert "libwebkit2gtk-4.1-0" in run("dpkg-deb", "--field", deb, "Depends")
    entry = usr / "share/applications/watchdesk.desktop"
    assert run("desktop-file-validate", entry) == ""
    assert "x-scheme-handler/watchdesk" in entry.read_text()
    for page, word in (("watchdesk", "gate"), ("watchdesk-source-add", "token"), ("watchdesk-desktop", "demo")):
        assert word.encode() in gzip.decompress((usr / f"share/man/man1/{page}.1.gz").read_bytes())
    for file in ("icons/hicolor/scalable/apps/watchdesk.svg", "zsh/vendor-completions/_watchdesk"):
        assert (usr / "share" / file).stat().st_size > 0
    script = (
        'source "$0"; COMP_WORDS=(watchdesk rev); COMP_CWORD=1; _watchdesk watchdesk rev watchdesk; echo $COMPREPLY'
    )
    assert run("bash", "-c", script, usr / "share/bash-completion/completions/watchdesk") == "reveal\n"


def test_its_programs_import_and_show_the_demo(package, tmp_path):
    _, usr = package
    watchdesk = Watchdesk(tmp_path / "data", program=usr / "bin/watchdesk")
    watchdesk("import", SAMPLE)
    assert watchdesk.count() == 4
    assert "webkit" not in run("ldd", usr / "bin/watchdesk")
    window = Window.on(watchdesk, tmp_path, "--demo", link=None, program=usr / "bin/watchdesk-desktop")
    try:
        window.find(f"{SCREEN} .tile", "Failure rate")
    finally:
        window.close()


def test_the_servers_needs_no_desktop_and_shares_only_the_diverted_program(package, server_package):
    deb, usr = server_package
    depends = {one.split()[0] for one in run("dpkg-deb", "--field", deb, "Depends").split(",")}
    assert depends <= {"libc6", "libgcc-s1", "passwd"}

    def files(usr):
        return {str(path.relative_to(usr)) for path in usr.rglob("*") if path.is_file()}

    assert files(usr) & files(package[1]) == {"bin/watchdesk"}
    assert re.search(r"dpkg-divert .* /usr/bin/watchdesk$", run("dpkg-deb", "--info", deb, "preinst"))


def test_the_units_command_serves_the_app_once_there_is_an_admin(server_package, tmp_path):
    _, usr = server_package
    unit = dict(re.findall(r"^(\w+)=(.*)", (usr / "lib/systemd/system/watchdesk.service").read_text(), re.MULTILINE))
    assert unit["User"] == "watchdesk"
    assert (usr.parent / unit["EnvironmentFile"].removeprefix("-/")).exists()
    program, option, data_dir, command, *options, variable = shlex.split(unit["ExecStart"])
    assert (option, data_dir) == ("--data-dir", f"/var/lib/{unit['StateDirectory']}")
    assert (command, variable) == ("serve", "$WATCHDESK_OPTIONS")

    watchdesk = Watchdesk(tmp_path / "data", program=usr.parent / program.removeprefix("/"))
    assert "user add" in watchdesk(command, *options, "--listen", "0", status=1).stderr
    add_accounts(watchdesk)
    server = Server(watchdesk, tmp_path / "log", args=options)
    try:
        status, page = server.request("/")
        assert status == 200
        assert b"<script" in page
    finally:
        assert server.stop() == 0
