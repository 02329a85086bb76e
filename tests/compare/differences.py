"""Where Roster is meant to differ from Slurm. docs/slurm.md gives each reason, under the same words."""

import re

SIZES = ("NumNodes|NumCPUs|TRES|NodeList|BatchHost|numnodes|numcpus|reasonlist|nnodes|alloccpus|alloctres|nodelist|"
         "reqmem|SLURM_(NNODES|JOB_NUM_NODES|(JOB_)?NODELIST|TASKS_PER_NODE|JOB_CPUS_PER_NODE|CPUS_ON_NODE)")
CARDS = "CUDA_VISIBLE_DEVICES|SLURM_JOB_GPUS|SLURM_GPUS_ON_NODE"

# The words, the keys that it may touch, and when: from the options, Slurm's value and Roster's, and all their facts.
DIFFERENCES = [
    ("A bad value always exits with 255", "status", lambda o, a, b, *_: (a, b) == ("1", "255")),
    ("More variables", "SLURM_JOB_(START_TIME|END_TIME|LICENSES)|SLURM_MEM_PER_NODE", lambda o, a, b, *_: a is None),
    ("More variables", "CUDA_VISIBLE_DEVICES", lambda o, a, b, *_: (a, b) == (None, "")),
    ("Fewer variables", "SLURM_GET_USER_ENV", lambda o, a, b, *_: b is None),
    ("A waiting job has its reason at once", "SystemComment|Reason|reasonlist",
     lambda o, a, b, *_: a in (None, "None", "(None)")),
    ("A waiting job shows its size on an idle cluster", SIZES,
     lambda o, a, b, theirs, _: theirs.get("record JobState") == "PENDING"),
    ("A waiting array shows its pattern", "StdOut|StdErr", lambda o, a, b, *_: a == b.replace("%a", "4294967294")),
    ("A count is always written", "TresPerNode|tres-per-node", lambda o, a, b, *_: b == f"{a}:1"),
    ("A whole node comes with its memory", "TRES|alloctres|reqmem|MinMemory(CPU|Node)|minmemory|SLURM_MEM_PER_CPU",
     lambda o, *_: "--exclusive" in o),
    ("A held job is checked too", "status", lambda o, a, b, *_: "--hold" in o and (a, b) == ("0", "1")),
    ("UNLIMITED is as long as the queue allows", "status", lambda o, a, b, *_: "UNLIMITED" in o and b == "0"),
    ("No limit stays no limit", "TimeLimit|timelimit", lambda o, a, b, *_: (a, b) == ("365-00:00:00", "UNLIMITED")),
    ("Only queues that can take it are listed", "[Pp]artition|Reason|reasonlist",
     lambda o, a, b, theirs, ours: "short,main" in o and ours["record Partition"] != theirs["record Partition"]),
    ("Several nodes are filled by Roster's rules", f"{SIZES}|{CARDS}|NumTasks|numtasks",
     lambda o, a, b, *sides: any(facts["record NumNodes"] != "1" for facts in sides)),
    ("--mincpus adds only CPUs", f"{SIZES}|{CARDS}", lambda o, *_: "--mincpus" in o),
    ("ReqMem counts every CPU", "reqmem", lambda o, a, b, _, ours: f"mem={b}," in ours["sacct alloctres"]),
]


def explanation(key, options, theirs, ours):
    for words, keys, applies in DIFFERENCES:
        if re.fullmatch(rf"\w+ ({keys})", key) and applies(options, theirs.get(key), ours.get(key), theirs, ours):
            return words
    return None
