"""How long jobs cannot be submitted when the leading controller fails."""

import os
import signal
import time
from pathlib import Path

from probes import Figures, Site, roster_site, wait_for

ROUNDS = 3


def start_database(root: Path) -> tuple[Site, str]:
    site = roster_site(root, "database")
    os.chown(site.home, 65534, 65534)
    programs = "setpriv --reuid=65534 --regid=65534 --clear-groups /usr/lib/postgresql/*/bin"
    site.run(f"{programs}/initdb -D data -U roster --auth=trust && "
             f"{programs}/pg_ctl start -D data -l log -o '-k {site.home} -c listen_addresses='")
    return site, f"postgresql://roster@/postgres?host={site.home}"


def stands_by(site: Site) -> bool:
    log = (site.directory / "log/controller.log").read_text()
    return max(log.rfind("it is a standby"), log.rfind("no longer leads")) > log.rfind("this controller leads")


def takeover_seconds(leader: Site, node: Site, fate: signal.Signals) -> float:
    pid = leader.pid("controller")
    began = time.perf_counter()
    os.kill(pid, fate)
    node.run("sbatch --hold --wrap true 2>/dev/null")
    seconds = time.perf_counter() - began
    if fate == signal.SIGSTOP:
        os.kill(pid, signal.SIGCONT)
    leader.run("roster up")
    wait_for(lambda: stands_by(leader))
    return seconds


def takeovers(root: Path) -> Figures:
    database, url = start_database(root)
    leader, standby, node = (roster_site(root, name) for name in ("first", "second", "node"))
    key = leader.directory / "key"
    leader.run(f"roster up --name first --login --listen 127.0.0.1:7001 --store '{url}'")
    standby.run(f"roster up --name second --login --listen 127.0.0.1:7002 --store '{url}' --key {key}")
    node.run(f"roster up --name node --join 127.0.0.1:7001,127.0.0.1:7002 --key {key}")
    job = node.run("sbatch --parsable --wrap 'sleep 999'").strip()
    figures: Figures = {}
    for fate in (signal.SIGKILL, signal.SIGSTOP) * ROUNDS:
        name = f"{fate.name} to the next job taken, at worst, s"
        figures[name] = max(figures.get(name, 0), takeover_seconds(leader, node, fate))
        leader, standby = standby, leader
    if node.run(f"squeue -h -j {job} -o %T") != "RUNNING\n":
        raise RuntimeError("the running job was harmed")
    node.run(f"scancel {job}")
    for site in (node, standby, leader):
        site.run("roster down")
    database.run("kill -INT $(head -1 data/postmaster.pid)")
    return figures
