"""The same nodes under Roster and under Slurm. The caller has made the namespaces."""

import shutil
import subprocess
import time
from pathlib import Path

BIN = Path(__file__).resolve().parents[2] / "build" / "bin"
NODES = {"n1": ("volta", "fast"), "n2": ("volta", "fast,big"), "n3": ("turing", "big")}


class Cluster:
    def __init__(self, root, name, path):
        self.name, self.dir, self.home = name, root / name, root / f"{name}-home"
        self.home.mkdir()
        self.home.chmod(0o777)
        self.prefix = []
        self.env = {"PATH": f"{path}/usr/bin:/bin:/usr/sbin", "HOME": str(self.home),
                    "ROSTER_DIR": str(self.dir), "SLURM_CONF": f"{self.dir}/slurm.conf",
                    "MYSQL_UNIX_PORT": f"{self.dir}/db.socket"}

    def run(self, command):
        return subprocess.run([*self.prefix, "bash", "-c", command], cwd=self.home, env=self.env, text=True,
                              capture_output=True, stdin=subprocess.DEVNULL, timeout=600)

    def until(self, command):
        deadline = time.monotonic() + 90
        while (done := self.run(command)).returncode:
            assert time.monotonic() < deadline, f"{self.name}: {command}\n{done.stderr}"
            time.sleep(0.05)

    def start(self, command, ready="true"):
        with open(self.dir / "daemons.log", "a") as log:
            subprocess.Popen(["bash", "-c", command], cwd=self.dir, env=self.env, stdout=log, stderr=log)
        self.until(ready)


def start_roster(root, nodes=NODES):
    roster = Cluster(root, "roster", f"{shutil.copytree(BIN, root / 'bin', symlinks=True)}:")
    text = "[cluster]\nname = twin\ndefault_memory_per_cpu = 500M\nlicenses = sim:3\n"
    for node, (model, features) in nodes.items():
        text += (f"[node {node}]\nsockets = 2\ncores_per_socket = 4\nmemory = 16G\nfeatures = {features}\n"
                 f"gpu = 0-1 type={model} cores=0-3\ngpu = 2-3 type={model} cores=4-7\n")
    text += "[queue main]\ndefault = yes\n[queue short]\nnodes = n[1-2]\nmax_time = 2:00:00\n"
    (root / "roster.conf").write_text(text)
    roster.until(f"roster up --emulate {root}/roster.conf")
    return roster


def slurm_files(at, nodes, tuning):
    common = f"AuthInfo=socket={at}/munge.socket SlurmUser=root"
    main = f"""{common} ClusterName=twin SlurmctldHost=head(127.0.0.1) StateSaveLocation={at}/state
        SlurmdSpoolDir={at}/%n SlurmctldPidFile={at}/ctld.pid SlurmdPidFile={at}/%n.pid MailProg=/bin/true
        SlurmdParameters=config_overrides ProctrackType=proctrack/linuxproc TaskPlugin=task/none
        SelectType=select/cons_tres SelectTypeParameters=CR_Core_Memory DefMemPerCPU=500 GresTypes=gpu
        Licenses=sim:3 EnforcePartLimits=ANY SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
        AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=127.0.0.1
        AccountingStoragePass={at}/munge.socket AccountingStorageTRES=gres/gpu""".split()
    gres = []
    for number, (node, (model, features)) in enumerate(nodes.items()):
        main.append(f"NodeName={node} NodeAddr=127.0.0.1 Port={7001 + number} Sockets=2 CoresPerSocket=4 "
                    f"RealMemory=16384 Gres=gpu:{model}:4 Features={features}")
        gres += [f"NodeName={node} Name=gpu Type={model} File={at}/card[{cards}] Cores={cores}"
                 for cards, cores in (("0-1", "0-3"), ("2-3", "4-7"))]
    main += ["PartitionName=main Nodes=ALL Default=YES", "PartitionName=short Nodes=n[1-2] MaxTime=120", *tuning]
    database = f"""{common} DbdHost=localhost PidFile={at}/dbd.pid StorageType=accounting_storage/mysql
        StorageUser=root""".split()
    return {"slurm.conf": main, "gres.conf": gres, "slurmdbd.conf": database, "cgroup.conf": ["CgroupPlugin=cgroup/v1"],
            "hosts": ["127.0.0.1 localhost head " + " ".join(nodes)]}


def start_slurm(root, nodes=NODES, tuning=()):
    slurm = Cluster(root, "slurm", "")
    at = slurm.dir
    (at / "db").mkdir(parents=True)
    for name, lines in slurm_files(at, nodes, tuning).items():
        (at / name).write_text("\n".join(lines) + "\n")
    # Slurm's resolver wants a second address, and its GPUs want device files.
    slurm.until(f"""set -e; cd {at}; chmod 600 slurmdbd.conf; mount --bind hosts /etc/hosts; hostname head
        ip link set lo up; ip address replace 127.0.0.2/8 dev lo; mungekey -f -c -k munge.key
        card=0; for minor in 3 5 7 8; do mknod card$((card++)) c 1 $minor; done""")
    slurm.start(f"munged -F -f --key-file={at}/munge.key -S {at}/munge.socket --pid-file={at}/munge.pid "
                f"--seed-file={at}/munge.seed", f"munge -n -S {at}/munge.socket")
    slurm.start(f"mariadbd --no-defaults --user=root --datadir={at}/db --socket={at}/db.socket --skip-networking "
                "--skip-grant-tables --innodb-flush-log-at-trx-commit=0", f"test -S {at}/db.socket")
    slurm.start("slurmdbd -D", "sacctmgr -n list cluster")
    slurm.start("slurmctld -D", "sinfo")
    for node in nodes:
        slurm.start(f"unshare --uts sh -c 'hostname {node}; exec slurmd -D -N {node}'")
    slurm.until(f"test $(sinfo -h -p main -t idle -o %D) = {len(nodes)}")
    return slurm
