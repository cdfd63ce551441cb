"""The manual's commands, settings and links."""

import re
import shlex
import subprocess

import pytest

from support.programs import PATIENCE, ROOT, binary, environment
from support.wording import jargon

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def test_getting_started_runs_as_written(watchdesk, serve, langgraph, tmp_path):
    langgraph.run("failing")
    env = environment({"WATCHDESK_DATA_DIR": watchdesk.data_dir})
    env["PATH"] = f"{binary('watchdesk').parent}:{env['PATH']}"
    script = "\n".join(code for code in blocks(ROOT / "docs/getting-started.md", "sh") if "install" not in code)
    script = script.replace("http://127.0.0.1:4318", serve.url).replace("http://127.0.0.1:2024", langgraph.url)
    options = {"env": env, "cwd": tmp_path, "capture_output": True, "text": True, "timeout": PATIENCE * 3}
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], **options)
    assert done.returncode == 0, done.stderr
    assert "The card was closed" in done.stdout
    assert "mira@example.org" not in done.stdout
    assert "issue_refund" in [row["title"] for row in watchdesk.json("inbox")]
    assert watchdesk.count("source:dev status:failed") > 0


def commands():
    lines = (line for page in PAGES for code in blocks(page, "", "sh") for line in code.splitlines())
    found = (re.search(r"(?:^|\| )watchdesk ([a-z-].*?)(?: \| | > |$)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def test_every_other_command_is_at_least_understood(watchdesk):
    """They name servers and files that a reader has, so `--help` stops each once it is parsed."""
    assert len(commands()) > 30
    for words in commands():
        assert "Usage:" in watchdesk(*words, "--help").stdout, words


def test_the_help_and_the_manual_use_no_jargon(watchdesk):
    def helps(*command):
        text = watchdesk(*command, "--help").stdout
        # The kinds of source are names.
        yield re.sub(r"\[possible values:.*?]", "", text, flags=re.DOTALL)
        listed = text.partition("Commands:\n")[2].partition("\n\n")[0]
        for name in set(re.findall(r"^  (\S+)", listed, re.MULTILINE)) - {"help"}:
            yield from helps(*command, name)

    window = subprocess.run([binary("watchdesk-desktop"), "--help"], capture_output=True, text=True, check=True)
    guide = list((ROOT / "src-tauri").glob("crates/*/src/**/guide/*.md"))
    assert guide
    # These two are for those who read the code.
    pages = [page.read_text() for page in [*PAGES, *guide] if page.name not in ("architecture.md", "glossary.md")]
    texts = [*helps(), window.stdout, *pages]
    assert any("Usage: watchdesk source add" in text for text in texts)
    assert [use for text in texts for use in jargon(text)] == []


def test_every_example_of_the_settings_applies(watchdesk, tmp_path):
    examples = [code for page in PAGES if page.name != "mapped.md" for code in blocks(page, "toml")]
    assert len(examples) >= 4
    for example in examples:
        (tmp_path / "settings.toml").write_text(example)
        watchdesk("config", "apply", tmp_path / "settings.toml")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
