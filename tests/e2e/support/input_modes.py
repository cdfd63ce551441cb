"""Two ways of doing the same thing in the window: with the pointer, or with the keyboard alone."""

from support.webdriver import MATCHES

# How many tab stops lie between the focus and the target, the shorter way round: negative for backwards.
DIRECTION = f"""
const matches = (function () {{ {MATCHES} }})(...arguments)
    .filter((node) => getComputedStyle(node).visibility === "visible");
if (matches.includes(document.activeElement)) return 0;
const before = matches[0]?.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING;
return before ? -1 : 1;
"""
MOST_STOPS = 120


class Pointer:
    def __init__(self, window):
        self.window = window

    def press(self, selector, text=None):
        # Found and scrolled to in one go, since the page may draw it anew in between.
        scroll = f"const [node] = (() => {{ {MATCHES} }})(); node?.scrollIntoView({{block: 'nearest'}}); return !!node"
        self.window.until(lambda: self.window.js(scroll, selector, text), f"{selector} with {text!r}")
        self.window.click(selector, text)

    def write(self, selector, text):
        self.window.fill(selector, text)

    def go(self, screen):
        self.press("nav a", screen)

    def pick(self, row, text=None):
        self.press(row, text)

    def choose(self, group, option):
        self.press(f'{group} [role="radio"]', option)


class Keyboard:
    def __init__(self, window):
        self.window = window

    def reach(self, selector, text=None):
        self.window.find(selector, text)
        for _ in range(MOST_STOPS):
            direction = self.window.js(DIRECTION, selector, text)
            if direction == 0:
                return
            self.window.keys("Tab" if direction > 0 else "Shift+Tab")
        raise AssertionError(f"Tab does not reach {selector} with {text!r}")

    def press(self, selector, text=None):
        self.reach(selector, text)
        self.window.keys("Enter")

    def write(self, selector, text):
        self.reach(selector)
        self.window.keys("Control+a", *text)

    def choose(self, group, option):
        """A group is one tab stop, and the arrows move within it."""
        radio = f'{group} [role="radio"]'
        self.reach(radio)
        for key in ("ArrowLeft", "ArrowRight"):
            for _ in self.window.all(radio):
                if self.window.all(f"{radio}:focus", option):
                    return self.window.keys("Enter")
                self.window.keys(key)
        raise AssertionError(f"the arrows do not reach {option!r} in {group}")

    def go(self, screen):
        run_command(self.window, f"go to {screen.lower()}")

    def pick(self, row, text=None):
        self.window.find(row, text)
        self.reach(f'[role="listbox"]:has({row})')
        self.window.keys("Home")
        for _ in range(MOST_STOPS):
            if self.window.all(f'{row}[aria-selected="true"]', text):
                return
            self.window.keys("ArrowDown")
        raise AssertionError(f"the arrows do not reach {row} with {text!r}")


def run_command(window, typed):
    """Runs the palette's first match."""
    window.keys("Control+k")
    window.type(".palette input", typed)
    window.find(".palette [data-focused].menu-item")
    window.keys("Enter")
    window.wait_gone(".palette")
    window.settle()
