"""Stands before a server on stdio: `tap.py FOLDER ERA COMMAND...`.

It refuses the other era's opening, and leaves the server's `pid` and all that it `received` in the folder.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

folder, era, *command = sys.argv[1:]
refused = {"legacy": "server/discover", "modern": "initialize", "both": "nothing"}[era]
server = subprocess.Popen(command, stdin=subprocess.PIPE)
Path(folder, "pid").write_text(str(server.pid))
threading.Thread(target=lambda: os._exit(abs(server.wait()))).start()

with Path(folder, "received").open("ab", buffering=0) as received:
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if isinstance(message, dict) and message.get("method") == refused:
            error = {"code": -32601, "message": "Method not found"}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "error": error}), flush=True)
        else:
            received.write(line)
            server.stdin.write(line)
            server.stdin.flush()
server.stdin.close()
