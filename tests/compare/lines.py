"""Seeded command lines. Each group gives at most one of its options, so most lines make sense."""

GROUPS = [
    (0.5, ["-J fit", "--job-name='two words'", "-J données"]),
    (0.3, ["-p main", "-p short", "--partition=short,main", "--part=main"]),
    (0.5, ["-t 5", "--time=1:30:00", "-t 10:00", "--time=1-2", "-t 0-0:45", "--time=UNLIMITED"]),
    (0.7, ["-n 1", "-n 3", "--ntasks=10", "-N 2", "-N 1 -n 4", "--nodes=2 --ntasks-per-node=2", "-N 2-3",
           "--ntasks-per-node=3", "-N 3 -n 3", "-N 2 -n 4"]),
    (0.4, ["-c 2", "--cpus-per-task=4", "-c1", "--mincpus=3"]),
    (0.5, ["--gres=gpu:1", "--gres=gpu:volta:2", "--gres=gpu", "--gpus-per-node=2", "--gpus=3", "-G turing:1",
           "--gres=gpu:5", "--gpus-per-task=1 -n 2"]),
    (0.4, ["--mem=1G", "--mem 1500", "--mem=4GB", "--mem-per-cpu=200M", "--mem=0", "--mem=20G"]),
    (0.2, ["-C fast", "--constraint='fast&big'", "-C 'fast|big'", "-w n2", "-x n1", "-C slow", "-w n7"]),
    (0.1, ["--exclusive"]),
    (0.2, ["-A physics", "--comment='a note'", "--qos=normal", "--no-requeue", "--nice=7"]),
    (0.15, ["-L sim", "--licenses=sim:2", "-L sim:4", "-L other"]),
    (0.2, ["-o log.%j", "-o %x.out -e %x.err", "--open-mode=append", "--export=ALL,EXTRA=1"]),
    (0.15, ["--mail-type=END", "--mail-type=BEGIN,FAIL --mail-user=someone@example.org", "--signal=B:USR1@30"]),
    (0.2, ["-a 3", "--array=0-2", "-a 1-7:3%1", "--array=2,5"]),
    (0.25, ["--hold", "--begin=2099-01-30T16:00", "-b 2099-02-01", "-d afterok:1", "--dependency=afterany:1,after:1",
            "-d 'afterok:1?afternotok:1'"]),
    (0.04, ["--mem=lots", "-n 0", "--bogus", "-a 5-1", "-t soon", "-p nowhere", "--begin=never"]),
]

LISTINGS = [
    # Slurm lists a node's partitions in no fixed order.
    "sinfo", "sinfo -s", "sinfo -N | sort", "sinfo -l | tail -n +2", "sinfo -Nl | grep -e n3 -e NODES",
    "sinfo -R", "sinfo -h -p short",
    "sinfo -o '%P %n %G %f %C %m %t %T'", "sinfo -O partition,nodelist:8,gres:24,gresused", "sinfo -t idle -o %N",
    "sinfo -N -S -N -o '%N %c %z'", "sinfo -n n[2-3] -o '%R %D %l'", "squeue", "squeue -l | tail -n +2", "squeue -r",
    "squeue -t PD -o '%i %j %T %r'", "squeue -S -j -o '%j %P'", "squeue -n anchor -O jobid:6,name:10,reason,numcpus",
    "squeue -j 1 -o '%A|%F|%K|%b|%m|%l|%D|%C'", "squeue -p short", "squeue -u nobody -h -o %i", "squeue --start",
    "scontrol show hostnames 'n[08-11],g[1-2]x[1,3]'", "scontrol show hostlist n3,n1,n2", "scontrol show licenses",
    "scontrol show hostlistsorted n3,n1,n2", "scontrol write batch_script 1 - | grep -v -e '^# ' -e '^$'",
    "scontrol show reservations",
    "sacct -X -j 1,2 -o jobid,jobname%20,partition,state,alloccpus,exitcode", "sacct -b -j 1",
    "sacct -npX -j 2 -o jobid",
    "sacct -P -j 1 -o jobid,nodelist,reqtres,start,end", "sacctmgr -nP list user root format=user,account withassoc",
]


def command_line(random):
    return " ".join(random.choice(options) for chance, options in GROUPS if random.random() < chance)
