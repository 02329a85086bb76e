"""The examples that need no PyTorch, as docs/examples.md runs them."""

import re
import shutil
from pathlib import Path

from lab import until

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def submit(sh, example, arguments=""):
    shutil.copytree(EXAMPLES / example, sh.dir, dirs_exist_ok=True)
    return sh(f"roster submit job.sh {arguments}")


def test_mpi(sh):
    sh.env["MPICC"] = "mpicc.mpich"
    assert sh(f"roster logs -f {submit(sh, 'mpi')}") == "4 ranks add up to 6"


def test_sweep(sh):
    sh(f"roster wait {submit(sh, 'sweep')}")
    results = sh("sort -k2 -g results/*.txt").split("\n")
    assert len(results) == 4 and results[0] == "loss 0.000000 at rate 0.3"


def test_checkpoint_and_requeue(sh):
    job = submit(sh, "checkpoint", "100000")
    log = f"slurm-{job}.out"
    sh.read(log)
    sh(f"scancel --signal USR1 {job}")  # as the notice before the limit does
    until(lambda: sh.read(log).count("starting") == 2, "the second run")
    started, saved, resumed = map(int, re.findall(r"step (\d+)", sh.read(log)))
    assert started == 0 and resumed == saved > 0 and sh.job(job)["Restarts"] == "1"
