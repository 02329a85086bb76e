"""The controller under ten thousand nodes that speak its protocol, and under a long history."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from probes import BUILD, Figures, Reader, Site, cpu_seconds, memory_mib

NODES = int(os.environ.get("BENCH_NODES", 10_000))
LENGTHS = [length for length in (1_000, 10_000, 100_000, 1_000_000)
           if length <= int(os.environ.get("BENCH_WAITING", 1_000_000))]
FINISHED = int(os.environ.get("BENCH_FINISHED", 10_000_000))
BATCH = 1000


class Load:
    def __init__(self, site: Site, nodes: int) -> None:
        accounts = "".join(f"[account group{group}]\nshares = {1 + group % 3}\ndefault_for = "
                           + ",".join(f"user{user}" for user in range(group, 1000, 20)) + "\n" for group in range(20))
        (site.home / "site.conf").write_text(f"[cluster]\nmax_gpus_per_user = 256\n{accounts}")
        site.run("roster up --login && roster config apply site.conf")
        self.site, self.waiting = site, 0
        self.process = subprocess.Popen([f"{BUILD}/dev/load", str(site.directory), str(nodes)], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def do(self, line: str) -> Figures:
        assert self.process.stdin and self.process.stdout
        before = cpu_seconds(self.site.pid("controller"))
        print(line, file=self.process.stdin, flush=True)
        answer: Figures = json.loads(self.process.stdout.readline())
        self.waiting += int(answer["submitted"] - answer["placed"])
        return {**answer, "cpu": cpu_seconds(self.site.pid("controller")) - before}

    def fill_to(self, length: int) -> None:
        while self.waiting < length:
            self.do(f"submit {max(length - self.waiting, BATCH // 4)}")
            self.settle()

    def settle(self) -> Figures:
        """Waits until nothing more is placed."""
        rests = [self.do("steady 0.1 0 0")]
        while rests[-1]["placed"]:
            rests.append(self.do("steady 0.1 0 0"))
        return {name: sum(rest[name] for rest in rests) for name in ("placed", "cpu")}

    def latency_beside(self, reader: Reader) -> float:
        """The worst of each second's 99th percentile."""
        worst = 0.0
        while reader.is_running():
            worst = max(worst, self.do("steady 1 200 200")["p99_ms"])
        return worst

    def close(self) -> None:
        self.site.run("roster down")
        self.process.communicate("")


def costs_at(load: Load, length: int) -> tuple[float, float]:
    """The controller's CPU time for a submission and for a placement, in microseconds."""
    print(f"filling the queue to {length:,}", file=sys.stderr)
    rounds = []
    for _ in range(6):
        load.fill_to(length)
        rounds.append((load.do(f"submit {BATCH}"), load.do(f"place {BATCH}"), load.settle()))
    return (1e6 * sum(done["cpu"] for done, _, _ in rounds) / sum(done["submitted"] for done, _, _ in rounds),
            1e6 * sum(a["cpu"] + b["cpu"] for _, a, b in rounds) / sum(a["placed"] + b["placed"] for _, a, b in rounds))


def restart(load: Load) -> Figures:
    began = time.perf_counter()
    os.kill(load.site.pid("controller"), signal.SIGKILL)
    starting = subprocess.Popen(["roster", "up"], env=load.site.variables, stdout=subprocess.DEVNULL)
    load.site.run("sbatch --hold --wrap true 2>/dev/null")
    serving = time.perf_counter() - began
    starting.wait()
    load.do("joined")
    return {"kill -9 to the next job taken, s": serving, "kill -9 to all nodes back, s": time.perf_counter() - began}


def large_cluster(site: Site) -> tuple[Figures, dict[int, tuple[float, float]]]:
    load = Load(site, NODES)
    figures = {f"{NODES:,} nodes join at once, s": load.do("joined")["seconds"]}
    costs = {length: costs_at(load, length) for length in LENGTHS}
    for length, (submission, placement) in costs.items():
        figures[f"{length:,} waiting: CPU for a submission, us"] = submission
        figures[f"{length:,} waiting: CPU for a placement, us"] = placement
    burst = load.do(f"place {5 * NODES}")
    figures["placements a second, flat out"] = burst["placed"] / burst["seconds"]
    for rate in (0, 1000, 2000, 5000):
        load.fill_to(LENGTHS[-1])
        load.settle()
        steady = load.do(f"steady 8 {rate} 1000")
        figures[f"at {rate:,} endings a second: placements a second"] = steady["placed"] / steady["seconds"]
        figures[f"at {rate:,} endings a second: median submission, ms"] = steady["median_ms"]
        figures[f"at {rate:,} endings a second: 99% of submissions, ms"] = steady["p99_ms"]
    load.fill_to(LENGTHS[-1])
    load.settle()
    squeue = Reader(site, "squeue")
    figures["beside squeue: 99% in the worst second, ms"] = load.latency_beside(squeue)
    figures["squeue, s"] = squeue.finish(LENGTHS[-1] * 9 // 10)
    figures["squeue, MiB"] = squeue.peak_mib
    figures["controller at its largest, MiB"] = memory_mib(site.pid("controller"), "VmHWM")
    figures.update(restart(load))
    figures["controller after that, MiB"] = memory_mib(site.pid("controller"), "VmHWM")
    load.close()
    return figures, costs


def long_history(site: Site) -> Figures:
    site.run(f"roster up --login && roster down && {BUILD}/dev/history $ROSTER_DIR/state/roster.db {FINISHED}")
    load = Load(site, 100)
    load.do("joined")
    load.fill_to(BATCH)
    one = site.seconds(f"sacct -nXj $((RANDOM * {FINISHED} / 32768 + 1)) | grep -q COMPLETED", 41)
    sacct = Reader(site, "sacct -a -S 1971-01-01")
    figures = {"sacct -j, ms": 1e3 * one, "beside sacct: 99% in the worst second, ms": load.latency_beside(sacct),
               f"sacct of {FINISHED:,} jobs, s": sacct.finish(FINISHED), "sacct, MiB": sacct.peak_mib,
               "controller, MiB": memory_mib(site.pid("controller"), "VmHWM"),
               "store, MiB": Path(site.directory / "state/roster.db").stat().st_size / 2**20}
    load.close()
    return figures
