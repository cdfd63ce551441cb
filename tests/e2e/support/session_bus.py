"""A session bus of the test's own, with the parts of a desktop that Watchdesk talks to."""

import subprocess
import threading
from contextlib import contextmanager

from jeepney import DBusAddress, HeaderFields, MessageType, Properties, new_method_call, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from support.programs import PATIENCE, environment, stop, until

WATCHER = "org.kde.StatusNotifierWatcher"
NOTIFICATIONS = "org.freedesktop.Notifications"
# It names no service folders, so nothing that is installed on this system gets started.
CONFIG = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


class Desktop:
    """A notification service and a panel with a tray."""

    def __init__(self, address):
        self.env = {"DBUS_SESSION_BUS_ADDRESS": address}
        self.notifications, self.icon, self.has_host = [], None, True
        self._senders = []
        self._service, self._client = open_dbus_connection(address), open_dbus_connection(address)
        for name in (WATCHER, NOTIFICATIONS):
            self._service.send_and_get_reply(message_bus.RequestName(name))
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def close(self):
        self._closing.set()
        self._thread.join()
        self._service.close()
        self._client.close()

    def _serve(self):
        while not self._closing.is_set():
            try:
                message = self._service.receive(timeout=0.1)
            except TimeoutError:
                continue
            if message.header.message_type == MessageType.method_call:
                self._service.send(new_method_return(message, *self._answer(message)))

    def _answer(self, call):
        match call.header.fields[HeaderFields.member]:
            case "Notify":
                self._senders.append(call.header.fields[HeaderFields.sender])
                self.notifications.append(call.body)
                return "u", (len(self.notifications),)
            case "RegisterStatusNotifierItem":
                sender = call.header.fields[HeaderFields.sender]
                self.icon = DBusAddress(call.body[0], sender, "org.kde.StatusNotifierItem")
            case "Get":
                return "v", (("b", self.has_host),)
            case "GetAll":
                return "a{sv}", ({"IsStatusNotifierHostRegistered": ("b", self.has_host)},)
        return ()

    def _ask(self, message):
        return unwrap_msg(self._client.send_and_get_reply(message, timeout=PATIENCE))

    def _of_icon(self, name):
        return self._ask(Properties(until(lambda: self.icon, "a tray icon")).get(name))[0][1]

    def label(self):
        return self._of_icon("XAyatanaLabel")

    def choose(self, label):
        menu = DBusAddress(self._of_icon("Menu"), self.icon.bus_name, "com.canonical.dbusmenu")

        def find():
            _, (_, _, items) = self._ask(new_method_call(menu, "GetLayout", "iias", (0, -1, ["label"])))
            return [number for _, (number, shown, _) in items if shown.get("label") == ("s", label)]

        number = until(find, f"the menu item {label}")[0]
        self._client.send(new_method_call(menu, "Event", "isvu", (number, "clicked", ("i", 0), 0)))

    def titles(self):
        return [arguments[3] for arguments in self.notifications]

    def click_notification(self, title):
        service = DBusAddress("/org/freedesktop/Notifications", interface=NOTIFICATIONS)
        at = self.titles().index(title)
        click = new_signal(service, "ActionInvoked", "us", (at + 1, "default"))
        # Addressed, so that it waits for a sender that has yet to subscribe.
        click.header.fields[HeaderFields.destination] = self._senders[at]
        self._client.send(click)

    def is_running(self):
        """Whether the program that owns the tray icon is still on the bus."""
        return self._ask(message_bus.NameHasOwner(self.icon.bus_name))[0]


@contextmanager
def desktop_session(folder):
    config = folder / "bus.conf"
    config.write_text(CONFIG)
    script = 'echo "$DBUS_SESSION_BUS_ADDRESS"; exec cat'
    command = ["dbus-run-session", f"--config-file={config}", "--", "sh", "-c", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(), start_new_session=True, **pipes) as session:
        try:
            desktop = Desktop(session.stdout.readline().decode().strip())
            try:
                yield desktop
            finally:
                desktop.close()
        finally:
            stop(session)
