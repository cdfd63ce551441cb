"""What a desktop does around the window: its frame, the file dialog and the clipboard."""

import socket
import subprocess
from contextlib import closing

from Xlib import X
from Xlib.display import Display
from Xlib.error import BadWindow
from Xlib.protocol.event import ClientMessage

from support.programs import PATIENCE, environment, until

FILE_DIALOG = ("xdotool", "search", "--onlyvisible", "--name", "^(Export|Import|Save the) ")


def listens(window):
    host, port = window.listen.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


def frames(display):
    return [frame for frame in display.screen().root.query_tree().children if frame.get_wm_name() == "Watchdesk"]


def is_visible(window):
    def look():
        with closing(Display(window.display)) as display:
            return [any(frame.get_attributes().map_state == X.IsViewable for frame in frames(display))]

    return until(look, ignoring=BadWindow)[0]


def press_close(window):
    """What a window manager does for the close button."""
    until(lambda: is_visible(window), "the window")
    with closing(Display(window.display)) as display:
        protocols, delete = map(display.intern_atom, ("WM_PROTOCOLS", "WM_DELETE_WINDOW"))
        for frame in frames(display):
            frame.send_event(ClientMessage(window=frame, client_type=protocols, data=(32, [delete, 0, 0, 0, 0])))
        display.sync()


def _run(window, *command):
    env = environment({"DISPLAY": window.display})
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE).stdout


def park_the_pointer(window):
    """The display's own pointer, which would hold up tooltips in pictures."""
    _run(window, "xdotool", "mousemove", "9999", "9999")


def double_click(window, selector, text=None):
    """With the display's own pointer, so that the clicks are counted as a person's are. Returns once both are in."""
    aim = """const { x, y, width, height } = arguments[0].getBoundingClientRect();
        window.releases = 0;
        window.onpointerup = () => releases++;
        return [screenX + x + width / 2, screenY + y + height / 2].map((at) => String(Math.round(at)));"""
    _run(window, "xdotool", "mousemove", *window.js(aim, window.find(selector, text)))
    _run(window, "xdotool", "click", "--repeat", "2", "--delay", "250", "1")
    window.until(lambda: window.js("return releases") == 2, "both clicks")
    park_the_pointer(window)
    window.settle()


def open_file(window, path):
    """Pastes the path into the file dialog. Typed, it would race the dialog's completion, which swallows letters."""
    dialog = until(lambda: _run(window, *FILE_DIALOG), "the dialog").split()[0]
    quiet = {
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "env": environment({"DISPLAY": window.display}),
    }
    subprocess.run(["xclip", "-selection", "clipboard"], input=bytes(path), check=True, **quiet)
    clipboard(window, str(path))
    _run(window, "xdotool", "windowfocus", "--sync", dialog, "key", "ctrl+l", "ctrl+a", "ctrl+v")

    def entered():
        _run(window, "xdotool", "key", "ctrl+a")
        return _run(window, "xclip", "-out", "-selection", "primary") == str(path)

    until(entered, "the path to stand in the dialog")

    def closed():
        # The dialog drops Enter while it still reads the folder.
        if not _run(window, *FILE_DIALOG):
            return True
        _run(window, "xdotool", "windowfocus", dialog, "key", "Return")

    until(closed, "the dialog to close")


def save_as(window, path):
    """Gives the path to the file dialog, and returns what was saved there."""
    open_file(window, path)
    until(path.exists, "the file")
    return path.read_text()


def clipboard(window, start):
    """Its text, once that begins so."""

    def read():
        text = _run(window, "xclip", "-out", "-selection", "clipboard")
        return text.startswith(start) and text

    return until(read, f"{start} on the clipboard")
