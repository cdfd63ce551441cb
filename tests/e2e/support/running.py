"""The Run screen, for the tests that drive it."""

from support.screens import SCREEN

FORM = f'{SCREEN} section[aria-label="New run"]'
START = f'{SCREEN} article[aria-label="Started run"]'
OUTPUT = f'{START} section[aria-label="Output"]'
MESSAGE = f'{FORM} textarea[name="message"]'
CONVERSATION = f'{FORM} input[name="conversation"]'


def choose(window, agent):
    window.wait_gone(FORM, "Loading")
    window.click(f'{FORM} [data-choice="Agent"] button')
    window.click('[role="option"].menu-item', agent)
    window.wait_gone(".popover")


def start(window, message):
    window.fill(MESSAGE, message)
    window.click(f"{FORM} button", "Start run")
    window.wait_text(message, START)
