"""Compares job records, variables and listings. A difference must be one that docs/slurm.md lists."""

import collections
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

from clusters import start_roster, start_slurm
from differences import explanation
from lines import LISTINGS, command_line

DOCS = Path(__file__).resolve().parents[2] / "docs" / "slurm.md"
WAITS = re.compile(r"--hold|--begin|-b 2|-d |--dependency")
COLUMNS = ("jobarrayid name partition username statecompact timelimit numnodes numcpus numtasks minmemory mincpus "
           "tres-per-node tres-per-job tres-per-task feature licenses dependency nice comment reasonlist").split()
FIELDS = "jobid jobname partition state exitcode nnodes alloccpus alloctres reqmem nodelist".split()
LOOK = f"scontrol -o show job $1 | head -1 >record; squeue -h -j $1 -O {','.join(c + ':0|' for c in COLUMNS)} >row"
# Only an array's lowest task reports.
SCRIPT = f"""#!/bin/bash
[[ $SLURM_ARRAY_TASK_ID == "$SLURM_ARRAY_TASK_MIN" ]] || exit 0
env >variables
set -- $SLURM_JOB_ID
{LOOK}
exit 3
"""
AS_USER = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
# These differ from one run to the next, or describe the daemons rather than the job.
PASSING = re.compile(r"Time$|^(JobId|ArrayJobId|Priority|LastSchedEval|Scheduler|AllocNode:Sid|SLURM_(JOB_?ID|"
                     r"ARRAY_JOB_ID|TASK_PID|CONF|WORKING_CLUSTER))$")


def pairs(kind, found):
    return {f"{kind} {key}": value.strip() for key, value in found if not PASSING.search(key)}


def neutral(cluster, job, text):
    text = text.replace(str(cluster.home), "HOME")
    return re.sub(rf"(?<=slurm-){job}|(?<=log\.)\d+|\b{job}(?=_)|^{job}(?=\|)", "JOB", text, flags=re.M)


def observe(cluster, options):
    """Returns the job's id, if it ran, and the facts."""
    for path in cluster.home.iterdir():
        path.unlink()
    (cluster.home / "job.sh").write_text(SCRIPT)
    done = cluster.run(f"sbatch --parsable {options} job.sh")
    facts = {"sbatch status": str(done.returncode)}
    if done.returncode:
        return None, facts
    job = done.stdout.strip()
    if WAITS.search(options):
        cluster.run(f"set -- {job}; {LOOK}; scancel {job}")
    cluster.until(f'test -z "$(squeue -h -j {job})"')
    files = {path.name: neutral(cluster, job, path.read_text()) for path in cluster.home.iterdir()}
    facts |= pairs("record", re.findall(r"([\w/:]+)=(.*?)(?= [A-Z][\w/:]+=|$)", files["record"]))
    facts |= pairs("squeue", zip(COLUMNS, re.split(r"\|(?!big)", files["row"].partition("\n")[0])))
    variables = files.get("variables", "")
    facts |= pairs("variable", re.findall(r"^(SLURM\w+|CUDA_VISIBLE_DEVICES|EXTRA)=(.*)", variables, re.M))
    facts["files"] = " ".join(sorted({neutral(cluster, job, name) for name in files}))
    return job if variables else None, facts


def account_of(cluster, job):
    cluster.until(f"sacct -nPX -j {job} -o state,partition | grep -q 'FAILED|.'")
    rows = neutral(cluster, job, cluster.run(f"sacct -nPX -j {job} -o {','.join(FIELDS)}").stdout).splitlines()
    return pairs("sacct", zip(FIELDS, next(row for row in rows if "FAILED" in row).split("|")))


def survey(cluster, lines):
    """The listings, then the facts of each line. Job 1 stays held, for the dependencies to name."""
    cluster.prefix = AS_USER
    cluster.run("sbatch -H -J anchor --gres=gpu:2 -t 9 --wrap true; sbatch -H -p short -a 1-3%2 --mem=2G --wrap true")
    cluster.until("sacct -n -j 2 | grep -q PENDING")
    listings = {f"listing {command}": cluster.run(command).stdout for command in LISTINGS}
    observed = [observe(cluster, options) for options in lines]
    return [listings, *(facts | (account_of(cluster, job) if job else {}) for job, facts in observed)]


def compare(options, theirs, ours, tally):
    one_refused = theirs.get("sbatch status") != ours.get("sbatch status")
    for key in ["sbatch status"] if one_refused else sorted(theirs.keys() | ours.keys()):
        same = theirs.get(key) == ours.get(key)
        reason = "the same" if same else explanation(key, options, theirs, ours)
        tally[reason or "UNEXPLAINED"] += 1
        if not reason:
            print(f"{key}: Slurm {theirs.get(key)!r}, Roster {ours.get(key)!r}, for {options}")


def main(count=300, seed=1):
    generator = random.Random(seed)
    lines = [command_line(generator) for _ in range(count)]
    root = Path(tempfile.mkdtemp(prefix="roster-compare-"))
    root.chmod(0o755)
    slurm = start_slurm(root)
    roster = start_roster(root)
    try:
        surveys = [survey(cluster, lines) for cluster in (slurm, roster)]
    finally:
        roster.prefix = []
        roster.run("roster down --cancel")
        shutil.rmtree(root, ignore_errors=True)
    tally = collections.Counter()
    for options, theirs, ours in zip(["", *lines], *surveys):
        compare(options, theirs, ours, tally)
    print(f"Of the values from {count} submissions and {len(LISTINGS)} listings:")
    for reason, number in tally.most_common():
        print(f"{number:8} {reason}")
    unlisted = [reason for reason in tally if reason != "the same" and f"**{reason}" not in DOCS.read_text()]
    return f"Not in {DOCS.name}: {unlisted}" if unlisted else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
