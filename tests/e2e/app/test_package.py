"""The .deb, made from the debug build and unpacked outside the checkout."""

import gzip
import subprocess

import pytest

from support.programs import ROOT, SAMPLE, Watchdesk, binary, environment
from support.screens import SCREEN
from support.window import Window


def run(*command, **env):
    return subprocess.run(command, env=environment(env), check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    built = run(ROOT / "packaging" / "deb.sh", binary("watchdesk").parent, folder, DPKG_DEB_COMPRESSOR_TYPE="none")
    run("dpkg-deb", "--extract", built.strip(), folder)
    return built.strip(), folder / "usr"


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
