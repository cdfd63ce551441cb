"""axe-core and the wording on every screen and state, in both themes and at the smallest size."""

import pytest

from support.programs import ROOT
from support.screens import overflowing
from support.tour import loaded, tour
from support.wording import jargon

AXE = ROOT / "ui" / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS = """
const [theme, runOnly] = arguments;
document.documentElement.dataset.theme = theme;
const fades = document.getAnimations().filter((one) => one instanceof CSSTransition).map((one) => one.finished);
const shown = { exclude: [['[data-behind="true"]']] };
const check = () => axe.run(shown, { resultTypes: ["violations"], preload: false, ...(runOnly && { runOnly }) });
return Promise.allSettled(fades).then(check).then(({ violations }) => violations
  .filter(({ impact }) => impact === "serious" || impact === "critical")
  .map(({ id, nodes }) => `${theme} ${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary.slice(0, 300)}`));
"""
# The themes differ in their colours alone.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# With the tooltips and labels.
WORDS = """
const labels = [...document.querySelectorAll("[title], [aria-label], [placeholder]")]
  .flatMap((node) => [node.title, node.ariaLabel, node.placeholder]);
return [document.body.innerText, ...labels].join("\\n");
"""


@pytest.mark.takes(seconds=120)
def test_no_screen_has_a_serious_violation_or_overflows_or_uses_jargon(open_window, watchdesk):
    # This page lives long enough to repay the optimising compiler.
    window = open_window(link=None, env={"JSC_useDFGJIT": "1"})
    window.resize(1024, 700)
    window.find("nav")
    window.js(AXE.read_text())
    found = []
    for state in tour(window, watchdesk, "dark"):
        loaded(window)
        faults = window.js(SERIOUS, "light", COLOUR_RULES) + overflowing(window)
        faults += window.js(SERIOUS, "dark", None) + overflowing(window) + jargon(window.js(WORDS))
        found += [f"{state}: {fault}" for fault in faults]
    assert not found, "\n".join(found)
