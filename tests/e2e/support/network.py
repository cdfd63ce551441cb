"""Two machines and the cable between them: network namespaces in a user namespace, which needs no root."""

import os
import shutil
import subprocess
from contextlib import ExitStack

IP = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")


class Network(ExitStack):
    """`on_server` and `on_agent` go before a command. Neither machine reaches anything but the other."""

    SERVER, AGENT = "192.0.2.1", "192.0.2.2"

    def __init__(self):
        super().__init__()
        _, self.on_server = self._machine("unshare", "--map-root-user", "--net")
        agent, self.on_agent = self._machine(*self.on_server, "unshare", "--net")
        cable = ["link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", agent]
        subprocess.run([*self.on_server, IP, *cable], check=True)
        for enter, address in ((self.on_server, self.SERVER), (self.on_agent, self.AGENT)):
            script = f"address add {address}/24 dev cable\nlink set cable up\nlink set lo up\n"
            subprocess.run([*enter, IP, "-batch", "-"], input=script, text=True, check=True)

    def _machine(self, *launcher):
        command = [*launcher, "sh", "-c", "echo made && exec cat"]
        holder = self.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline() == b"made\n", "this test needs user namespaces"
        return str(holder.pid), ["nsenter", "--target", str(holder.pid), "--user", "--net", "--preserve-credentials"]
