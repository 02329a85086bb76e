"""A stand-in for a cluster's socket, for what is slow or impossible to set up: measured cards, and huge queues."""

import socketserver
import struct
import subprocess
import threading
from pathlib import Path

PROTO = Path(__file__).resolve().parents[2] / "proto"


def encode(message, text):
    return subprocess.run(["protoc-c", f"-I{PROTO}", f"--encode={message}", "call.proto"], input=text.encode(),
                          capture_output=True, check=True).stdout


class StandIn(socketserver.ThreadingUnixStreamServer):
    """Each kind of call gets the same reply every time, which is given in protobuf's text format."""

    def __init__(self, directory, **replies):
        self.replies = {kind: encode("Reply", text) for kind, text in replies.items()}
        self.signs = {"ping": encode("Call", "ping {}"), "nodes": encode("Call", "list_nodes {}"),
                      "running": encode("JobFilter", "states: [RUNNING, SUSPENDED, ENDING]"),
                      "waiting": encode("JobFilter", "states: PENDING")}
        self.calls = []
        (directory / "run").mkdir(parents=True)
        super().__init__(str(directory / "run/socket"), None)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, request, client_address):
        with request.makefile("rb") as stream:
            call = stream.read(*struct.unpack("!I", stream.read(4)))
        kind = next((name for name, sign in self.signs.items() if sign in call), "other")
        self.calls.append(kind)
        reply = self.replies.get(kind, b"")
        request.sendall(struct.pack("!I", len(reply)) + reply)

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()
