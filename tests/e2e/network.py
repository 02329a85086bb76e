"""Two machines, each a network namespace with its own host name, joined by a virtual cable."""

import os
import subprocess

from lab import Shell, until

ADDRESSES = {"east": "10.99.0.1", "west": "10.99.0.2"}
CONFIGURATION = """
[cluster]
kill_wait = 2
[node east,west]
sockets = 1
cores_per_socket = 8
gpu = 0-1
"""


class Pair:
    """`east` has the controller. Both run jobs."""

    def __init__(self, place):
        self.place, self.holders, self.clusters = place, {}, {}
        place.home = place.make_directory()
        (place.home / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
            f"{address} {name}.test {name}\n" for name, address in ADDRESSES.items()))
        for name in ADDRESSES:
            holder = self.holders[name] = subprocess.Popen(["unshare", "--net", "--uts", "--mount", "sleep", "inf"])
            until(lambda: os.readlink(f"/proc/{holder.pid}/exe").endswith("sleep"), "a namespace")
            self.clusters[name] = place.make_directory() / "cluster"
        self.on("east")(f"ip link add cable type veth peer name cable netns {self.holders['west'].pid}")
        for name, address in ADDRESSES.items():
            self.on(name)(f"echo {name} >/proc/sys/kernel/hostname && mount --bind hosts /etc/hosts && "
                          f"ip address add {address}/24 dev cable && ip link set cable up && ip link set lo up")

    def on(self, name):
        prefix = ["nsenter", f"--target={self.holders[name].pid}", "--net", "--uts", "--mount", "--wd=."]
        return Shell(self.place, self.clusters[name], prefix=prefix)

    def start(self):
        self.on("east")("roster up --listen 0.0.0.0")
        self.on("west")(f"roster up --join east --key {self.clusters['east']}/key")
        self.on("east")("roster config apply /dev/stdin", CONFIGURATION)

    def close(self):
        for name in reversed(ADDRESSES):
            self.on(name).run("roster down --cancel")
            self.holders[name].kill()
            self.holders[name].wait()
