"""Running commands on a cluster, and reading what they and its daemons cost."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

BUILD = Path(__file__).resolve().parents[1] / "build"
Figures = dict[str, float]


def wait_for(condition: Callable[[], object], pause: float = 0.005) -> None:
    deadline = time.monotonic() + 1800
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the cluster did not get there")
        time.sleep(pause)


@dataclass
class Site:
    directory: Path
    home: Path
    variables: dict[str, str]

    def run(self, command: str) -> str:
        return subprocess.run(["bash", "-c", command], cwd=self.home, env=self.variables, check=True, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout

    def seconds(self, command: str, times: int = 1) -> float:
        """The median."""
        spans = []
        for _ in range(times):
            began = time.perf_counter()
            self.run(command)
            spans.append(time.perf_counter() - began)
        return statistics.median(spans)

    def pid(self, daemon: str) -> int:
        return int((self.directory / "run" / f"{daemon}.pid").read_text())


def roster_site(root: Path, name: str) -> Site:
    home = root / f"{name}-home"
    home.mkdir()
    return Site(root / name, home, {"PATH": f"{BUILD}/bin:/usr/bin:/bin", "ROSTER_DIR": str(root / name)})


def memory_mib(pid: int, field: str = "VmRSS") -> float:
    """VmHWM is the most that it has had."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9


class Reader:
    """A command whose output is only counted, with the most memory that it took."""

    def __init__(self, site: Site, command: str) -> None:
        self.began = time.perf_counter()
        self.process = subprocess.Popen(command.split(), env=site.variables, stdout=subprocess.PIPE)
        self.counter = subprocess.Popen(["wc", "-l"], stdin=self.process.stdout, stdout=subprocess.PIPE)
        self.peak_mib = 0.0

    def is_running(self) -> bool:
        if os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return False
        try:
            self.peak_mib = memory_mib(self.process.pid, "VmHWM")
        except IndexError:  # it has ended just now
            pass
        return True

    def finish(self, least_lines: int) -> float:
        """Returns how long it took."""
        wait_for(lambda: not self.is_running(), 0.05)
        seconds = time.perf_counter() - self.began
        lines = int(self.counter.communicate()[0])
        if self.process.wait() or lines < least_lines:
            raise RuntimeError(f"{self.process.args!r} failed after {lines} lines")
        return seconds
