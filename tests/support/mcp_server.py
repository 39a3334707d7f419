"""A real MCP server for mail, which a test steers through files in a folder.

mail = MailServer(tmp_path)          # mail.settings() is its table for config.toml
mail.offer("send")                   # from its next start; also mail.set_mode("down" | "hang")
mail.calls, mail.starts              # what it has seen
"""

import gc
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


class MailServer:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.offer("send", "inbox")
        self.set_mode("up")

    def offer(self, *tools, edition=1):
        (self.folder / "tools").write_text(json.dumps([edition, *tools]))

    def set_mode(self, mode):
        (self.folder / "mode").write_text(mode)

    def settings(self, name="mail", **keys):
        keys = {"command": sys.executable, "args": [__file__, str(self.folder)], **keys}
        lines = (f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None)
        return "\n".join([f"[mcp_servers.{name}]", *lines, ""])

    @contextmanager
    def over_http(self):
        """Give its address."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            argv = [sys.executable, __file__, str(self.folder), str(listener.fileno())]
            with subprocess.Popen(argv, pass_fds=[listener.fileno()]) as process:
                try:
                    yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
                finally:
                    process.kill()

    @property
    def calls(self):
        return self._lines("calls")

    @property
    def starts(self):
        """The process id of each start."""
        return [int(pid) for pid in self._lines("starts")]

    def _lines(self, name):
        file = self.folder / name
        return file.read_text().splitlines() if file.exists() else []


def serve(folder, descriptor=None):
    def log(name, line):
        with (folder / name).open("a") as file:
            print(line, file=file)

    log("starts", os.getpid())
    mode = (folder / "mode").read_text()
    if mode == "down":
        sys.exit("the mailbox is gone")
    if mode == "hang":
        time.sleep(120)

    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    def send(to: str) -> str:
        log("calls", f"send {to}")
        return f"Sent to {to}"

    def inbox() -> str:
        log("calls", "inbox")
        return "Two unread letters"

    def calendar() -> str:
        raise ToolError("Calendar is not connected")

    def stall() -> str:
        time.sleep(120)

    def crash() -> str:
        os._exit(1)

    known = {
        "send": (send, "Post a letter"),
        "inbox": (inbox, "List unread correspondence"),
        "folders.list": (inbox, "List the folders"),
        "calendar": (calendar, "Show appointments"),
        "stall": (stall, "Never answer"),
        "crash": (crash, "Die"),
    }
    edition, *offered = json.loads((folder / "tools").read_text())
    server = MCPServer("mail", log_level="ERROR")
    for name in offered:
        function, description = known[name]
        server.add_tool(function, name=name, description=f"{description} (edition {edition})")
    if descriptor is None:
        server.run()
    else:
        import uvicorn

        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    # Tests start it dozens of times, so it spends no time on sweeping or on tearing down.
    gc.disable()
    serve(Path(sys.argv[1]), *sys.argv[2:])
    os._exit(0)
