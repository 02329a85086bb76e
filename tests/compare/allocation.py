"""Roster inside jobs of a real Slurm. scripts/check-allocation has made the namespaces."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from clusters import Cluster

NODES = ("n1", "n2")
CPUS = sorted(os.sched_getaffinity(0))
ENTER = 'roster up --in-allocation >&2 && eval "$(roster env)" && '
SHAPES = "sinfo -hN -o '%N %c %m %G'"
GONE = "! pgrep -r DRS -u nobody"


def start_host(root):
    """Both nodes are this machine, and Slurm binds its tasks to their cores."""
    host = Cluster(root, "host", "")
    at = host.dir
    at.mkdir()
    settings = f"""AuthInfo=socket={at}/munge.socket SlurmUser=root ClusterName=host SlurmctldHost=head(127.0.0.1)
        StateSaveLocation={at}/state SlurmdSpoolDir={at}/%n SlurmctldPidFile={at}/ctld.pid MailProg=/bin/true
        SlurmdPidFile={at}/%n.pid ProctrackType=proctrack/linuxproc TaskPlugin=task/affinity GresTypes=gpu
        SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory DefMemPerCPU=300
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0""".split()
    host.until("slurmd -C")
    shape = " ".join(word for word in host.run("slurmd -C").stdout.split()[1:] if not word.startswith("UpTime"))
    settings += [f"NodeName={node} NodeAddr=127.0.0.1 Port={7001 + number} {shape} Gres=gpu:4"
                 for number, node in enumerate(NODES)]
    (at / "slurm.conf").write_text("\n".join([*settings, "PartitionName=theirs Nodes=ALL Default=YES\n"]))
    host.until(f"""set -e; cd {at}; echo 'Name=gpu File={at}/card[0-3]' > gres.conf; hostname head
        echo CgroupPlugin=cgroup/v1 > cgroup.conf; echo 127.0.0.1 localhost head {' '.join(NODES)} > hosts
        mount --bind hosts /etc/hosts; ip link set lo up; ip address replace 127.0.0.2/8 dev lo
        mungekey -f -c -k munge.key; for card in 0:3 1:5 2:7 3:8; do mknod card${{card%:*}} c 1 ${{card#*:}}; done""")
    host.start(f"munged -F -f --key-file={at}/munge.key -S {at}/munge.socket --pid-file={at}/munge.pid "
               f"--seed-file={at}/munge.seed", f"munge -n -S {at}/munge.socket")
    host.start("slurmctld -D", "sinfo")
    for node in NODES:
        host.start(f"slurmd -D -N {node}")
    host.until(f"test $(sinfo -h -t idle -o %D) = {len(NODES)}")
    return host


def expect(host, user, what, command, wanted):
    done = user.run(command)
    assert done.stdout.split("\n")[:-1] == wanted, f"{what}:\n{done.stdout}{done.stderr}"
    host.until(GONE)
    print("passed:", what, flush=True)


def in_batch(user, options, script):
    (user.home / "job").write_text(f"#!/bin/bash\n{ENTER}{script}\n")
    return f"sbatch -Q --wait -o out -e errors {options} job; cat out; cat errors >&2"


def check(host, user):
    host.until("sbatch -N2 --ntasks-per-node=1 --gres=gpu:1 -J other --wrap 'sleep 3000' -o /dev/null")
    host.until("squeue -h -n other -t R | grep -q .")
    theirs = host.run("srun --jobid=1 --overlap -N1 -n1 grep Cpus_allowed_list /proc/self/status").stdout.split()[1]
    expect(host, user, "beside another job, only the allocated cores, GPUs and memory are used",
           in_batch(user, "-N2 --ntasks-per-node=1 --gres=gpu:2 --mem=700", f"""{SHAPES} | cut -d' ' -f1,3-
               srun -N2 --gres=gpu:2 printenv CUDA_VISIBLE_DEVICES
               srun -N2 grep Cpus_allowed_list /proc/self/status | cut -f2 | grep -cvx {theirs}"""),
           ["n1 700 gpu:2", "n2 700 gpu:2", "1,2", "1,2", "2"])
    host.until("scancel -n other")
    expect(host, user, "what was asked for each task adds up",
           in_batch(user, "-N2 --ntasks-per-node=2 --gpus-per-task=2 --mem-per-cpu=200",
                    f"{SHAPES} | cut -d' ' -f2- | sort"),
           ["2 400 gpu:4"] * 2)
    expect(host, user, "nodes of unlike sizes",
           in_batch(user, "-N2 -n2 -G3 --mem-per-gpu=100", f"{SHAPES} | cut -d' ' -f3- | sort; roster down"),
           ["100 gpu:1", "200 gpu:2"])
    (user.home / "many").write_text(ENTER + """sbatch -Q --wait --array=1-200 --gres=gpu:0.25 -o /dev/null \\
        --wrap 'echo $SLURM_JOB_PARTITION $ROSTER_GPU_FRACTION > $SLURM_ARRAY_TASK_ID.done'
        cat *.done | uniq -c | xargs; sbatch -Q --wrap 'sleep 3000'""")
    expect(host, user, "under salloc, an array of parts of a GPU runs, and all ends with the shell",
           "SBATCH_PARTITION=theirs salloc -Q -N2 -n4 --gres=gpu:1 bash many", ["200 all 0.25"])
    (user.home / "inside").write_text(ENTER + "srun --gres=gpu:2 printenv CUDA_VISIBLE_DEVICES")
    expect(host, user, "it starts from within a step", "srun -Q --gres=gpu:2 bash inside", ["0,1"])
    expect(host, user, "all ends when the host cancels the job",
           in_batch(user, "-N2", """sbatch -Q -o started --wrap 'setsid sleep 3000 & echo yes; wait'
               until [ -s started ]; do sleep 0.1; done; cat started; /usr/bin/scancel -u nobody; sleep 3000"""),
           ["yes"])


def main():
    assert len(CPUS) > 1, "this needs two cores"
    with tempfile.TemporaryDirectory(prefix="roster-") as name:
        root = Path(name)
        root.chmod(0o755)
        host = start_host(root)
        (root / "bin").mkdir()
        (root / "bin/roster").symlink_to(shutil.copytree(sys.argv[1], root / "programs", symlinks=True) / "roster")
        user = Cluster(root, "user", f"{root}/bin:")
        user.env["SLURM_CONF"] = host.env["SLURM_CONF"]
        del user.env["ROSTER_DIR"]
        user.prefix = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        check(host, user)


main()
