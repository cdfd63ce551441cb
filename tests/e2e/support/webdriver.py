"""A WebDriver client, for the window and for browsers."""

import json
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress

from support.programs import PATIENCE, direct, until

# The code points by which WebDriver names keys.
KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue007",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Alt": "\ue00a",
    "Escape": "\ue00c",
    "Space": "\ue00d",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "Delete": "\ue017",
}

# The innermost visible matches of a CSS selector that hold a text, or have it as their label.
MATCHES = """
const [selector, text] = arguments;
const found = [...document.querySelectorAll(selector)].filter((node) => node.getClientRects().length > 0
  && (text === null || (node.innerText ?? "").includes(text) || node.getAttribute("aria-label") === text));
return found.filter((node) => text === null || !found.some((other) => other !== node && node.contains(other)));
"""


class DriverError(Exception):
    pass


class Page:
    """The session at `url`. Elements are named by a CSS selector and, optionally, a text inside them."""

    def _end_session(self):
        with suppress(OSError, DriverError):
            self.call("DELETE", "")

    def close(self):
        self._running.close()

    def call(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"}, method=method)
        try:
            with direct.open(request, timeout=PATIENCE) as answer:
                return json.load(answer)["value"]
        except urllib.error.HTTPError as refusal:
            raise DriverError(f"{path}: {refusal.read().decode()}") from None

    def js(self, script, *args):
        """Runs a function body in the page. A promise is awaited."""
        return self.call("POST", "/execute/sync", {"script": script, "args": args})

    def until(self, check, what="the window"):
        """Polls, through the errors of a page that is redrawing."""
        return until(check, what, ignoring=DriverError)

    def all(self, selector, text=None):
        return self.js(MATCHES, selector, text)

    def find(self, selector, text=None):
        return self.until(lambda: self.all(selector, text), f"{selector} with {text!r}")[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText.trim())"
        return self.js(script, selector)

    def text(self, selector="body"):
        return "\n".join(self.texts(selector))

    def value(self, selector):
        return self.js("return arguments[0].value", self.find(selector))

    def wait_text(self, text, selector="body"):
        self.find(selector, text)

    def wait_gone(self, selector, text=None):
        self.until(lambda: not self.all(selector, text), f"{selector} with {text!r} to go")

    def _on(self, selector, text, action, body):
        def attempt():
            for element in self.all(selector, text)[:1]:
                self.call("POST", f"/element/{next(iter(element.values()))}/{action}", body)
                return True

        self.until(attempt, f"{selector} with {text!r}")

    def click(self, selector, text=None):
        self._on(selector, text, "click", {})

    def click_text(self, text):
        self.click("body *", text)

    def type(self, selector, text):
        self._on(selector, None, "value", {"text": text})

    def fill(self, selector, text):
        """Replaces a field's text by typing, so that the page sees the events that a person causes."""
        self.click(selector)
        self.keys("Control+a", "Backspace")
        if text:
            self.type(selector, text)

    def _act(self, device, actions):
        self.call("POST", "/actions", {"actions": [{"type": device, "id": device, "actions": actions}]})

    def keys(self, *chords):
        """Presses keys in turn, wherever the focus is: `keys("j", "Enter", "Control+a")`."""
        for chord in chords:
            held = [KEYS.get(key, key) for key in (chord.split("+") if len(chord) > 1 else chord)]
            down = [{"type": "keyDown", "value": key} for key in held]
            self._act("key", down + [{"type": "keyUp", "value": key} for key in reversed(held)])

    def _move(self, element, across):
        box = self.js("return arguments[0].getBoundingClientRect().toJSON()", element)
        x, y = box["x"] + box["width"] * across, box["y"] + box["height"] / 2
        return {"type": "pointerMove", "x": round(x), "y": round(y)}

    def hover(self, selector, text=None):
        element = self.find(selector, text)
        self._act("pointer", [self._move(element, 0.4), self._move(element, 0.5)])

    def drag(self, selector, start, end):
        """Drags across an element, between two fractions of its width."""
        element = self.find(selector)
        first, middle, last = (self._move(element, across) for across in (start, (start + end) / 2, end))
        press, release = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}
        self._act("pointer", [first, press, middle, last, release])

    @contextmanager
    def pressing(self, selector, text=None):
        """Holds the pointer's button down on an element, and releases it in the same place."""
        self._act("pointer", [self._move(self.find(selector, text), 0.2), {"type": "pointerDown", "button": 0}])
        yield
        self._act("pointer", [{"type": "pointerUp", "button": 0}])

    def settle(self):
        """Waits for the next frame, which lags on a busy machine. A hidden window draws none."""
        frames = "requestAnimationFrame(() => requestAnimationFrame(done))"
        self.js(f"return new Promise((done) => {{ {frames}; setTimeout(done, 2000); }})")
