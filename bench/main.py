"""Runs the parts of the benchmark in turn. bench/run has made the namespaces."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

import everyday
import plot
import scale
import standby
from clusters import start_roster, start_slurm
from probes import BUILD, Figures, Site, roster_site

NODES = {f"n{number}": ("volta", "fast") for number in range(1, 5)}
SLURM_TUNING = ["MaxJobCount=100000", "MaxArraySize=100000", "JobAcctGatherType=jobacct_gather/none",
                "SlurmctldDebug=error", "SlurmdDebug=error"]


def small_roster(root: Path) -> Site:
    cluster = start_roster(root, NODES)
    return Site(cluster.dir, cluster.home, cluster.env)


def roster(root: Path) -> Figures:
    site = small_roster(root)
    figures = {**everyday.at_rest(site), **everyday.measure(site, site.pid("controller"), 2000)}
    site.run("roster down")
    return figures


def slurm(root: Path) -> Figures:
    cluster = start_slurm(root, NODES, SLURM_TUNING)
    site = Site(cluster.dir, cluster.home, cluster.env)
    figures = everyday.measure(site, int((cluster.dir / "ctld.pid").read_text()), 400)
    site.run("scontrol shutdown")
    return figures


def then_down(site: Site, measure: Callable[[Site], Figures]) -> Figures:
    figures = measure(site)
    site.run("roster down")
    return figures


def large_cluster(root: Path) -> Figures:
    figures, costs = scale.large_cluster(roster_site(root, "large"))
    (BUILD / "cost.svg").write_text(plot.draw(costs))
    return figures


PARTS: dict[str, Callable[[Path], Figures]] = {
    "roster": roster,
    "slow-disk": lambda root: then_down(small_roster(root), everyday.with_slow_disk),
    "wide-step": lambda root: then_down(roster_site(root, "wide"), everyday.wide_step),
    "scale": large_cluster,
    "history": lambda root: scale.long_history(roster_site(root, "history")),
    "standby": standby.takeovers,
    "slurm": slurm,
}


def show(part: str, figures: Figures) -> None:
    floor = next((value for name, value in figures.items() if name.startswith("floor")), 0)
    print(f"\n{part}")
    for name, value in figures.items():
        share = f"{value / floor:6.0%} of the floor" if floor and name.endswith("a second") else ""
        print(f"  {name:58}{value:10,.1f}{share}", flush=True)


def main() -> None:
    parts = sys.argv[1:] or list(PARTS)
    if not set(parts) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    subprocess.run("ip link set lo up".split(), check=True)
    results = {}
    for part in parts:
        with tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as root:
            Path(root).chmod(0o755)
            results[part] = PARTS[part](Path(root))
        show(part, results[part])
    if "roster" in results and "slurm" in results:
        ours, theirs = results["roster"], results["slurm"]
        show("how many times better Roster is", {
            name.replace(" a second", "").rsplit(", ", 1)[0]:
            ours[name] / value if name.endswith("a second") else value / ours[name]
            for name, value in theirs.items() if not name.startswith("floor")})


main()
