"""squeue, sinfo, scontrol and scancel, whose layouts scripts rely on."""

import getpass


def test_squeue_layout_and_order(sh):
    running = sh.occupy("-J a_long_job_name -N2 -w gpu[1-2]")
    waiting = sh.submit("-N3 --exclusive -t 1-2 --wrap true")
    user = getpass.getuser()[:8]
    header, first, second = sh("squeue").splitlines()
    assert header == "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)"
    assert first == f"{waiting:>18}      main     wrap {user:>8} PD       0:00      3 (Resources)"
    assert second.startswith(f"{running:>18}      main a_long_j {user:>8}  R ") and second.endswith(" 2 gpu[1-2]")
    assert sh(f"squeue -h -j {waiting} -o '%4j|%.6P|%.3l|%C|100%%'") == "wrap|  main|1-02:00:00|3|100%"
    assert sh(f"squeue -h -j {waiting} -O 'Name:6,statecompact:.3|'") == "wrap   PD|"


def test_squeue_filters(sh):
    first, second = sh.occupy("-J one -p short"), sh.occupy("-J two -w gpu3")
    for options, ids in [("-n one", [first]), ("-p main", [second]), ("-w gpu[2-3]", [second]), ("-t PD", []),
                         ("--me -t r -S -i", [second, first]), ("-u 54321", []), (f"-j {first},999999", [first])]:
        assert sh(f"squeue -h -o %i {options}").split() == ids, options
    assert "Invalid job id specified" in sh.refused("squeue -j 999999")
    assert "did you mean RUNNING?" in sh.refused("squeue -t runing")
    assert "no field %s" in sh.refused("squeue -o %s")


def test_a_name_cannot_drive_the_terminal(sh):
    job_id = sh.occupy("-J $'\\e[2Jé\\nx'")
    assert sh(f"squeue -h -j {job_id} -o '%5j|%j'") == "?[2Jé|?[2Jé?x"
    assert "\x1b" not in sh(f"scontrol show job {job_id}")


def test_a_long_queue_is_listed_whole(sh):
    sh.occupy("-w gpu1 --exclusive")
    ids = sh("seq 520 | ASAN_OPTIONS=detect_leaks=0 xargs -P2 -I{} sbatch --parsable -w gpu1 --wrap true").split()
    assert sorted(sh("squeue -h -t PD -o %i").split()) == sorted(ids) and len(set(ids)) == 520
    sh("scancel -t PENDING --me")
    assert sh("squeue -h -o %t") == "R"


def test_sinfo(sh):
    sh.occupy("-w gpu1 -c2 -G1")
    sh.occupy("-w gpu3 --exclusive")
    assert sh("sinfo -p main,short") == """\
PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST
main*        up   infinite      1    mix gpu1
main*        up   infinite      1   idle gpu2
main*        up   infinite      1  alloc gpu3
short        up      10:00      1    mix gpu1"""
    assert sh("sinfo -h -s -p main") == "main*        up   infinite          2/1/0/3 gpu[1-3]"
    assert sh("sinfo -h -o %P").split() == ["main*", "short", "whole"]
    assert sh("sinfo -h -o '%N %G %C'") == "gpu[1-2] gpu:fast:4(S:0-1) 2/14/0/16\ngpu3 gpu:slow:4(S:0-1) 8/0/0/8"
    assert sh("sinfo -h -N -t idle -o '%N %R %f'") == "gpu2 main blue,ssd\ngpu2 whole blue,ssd"
    assert sh("sinfo -h -n gpu1 -O gresused:0") == "gpu:fast:1(IDX:0)"


def test_scontrol(sh):
    job_id = sh.occupy("-N2 -n3 --gres=gpu:2 -t 30")
    details = sh(f"scontrol show jobid -dd {job_id}")
    assert "\n     Nodes=gpu1 CPU_IDs=0-1 Mem=1000 GRES=gpu:fast:2(IDX:0-1)\n" in details
    assert f"\n   StdOut={sh.dir}/slurm-{job_id}.out\n" in details and "TimeLimit=00:30:00" in details
    assert "CPU_IDs" not in sh(f"scontrol show job {job_id}")
    assert len(sh("scontrol -o show nodes").splitlines()) == 3
    node = sh("scontrol -d show node gpu2")
    assert "GresUsed=gpu:fast:2(IDX:0-1)" in node and "State=MIXED" in node and "Partitions=main,whole" in node
    assert "MaxTime=00:10:00" in sh("scontrol show partition short")
    assert sh("scontrol show hostnames 'n[09-10]'").split() == ["n09", "n10"]
    assert "Node nosuch not found" in sh.refused("scontrol show node nosuch")


def test_scancel_says_what_it_did_not_do(sh):
    kept, named = sh.occupy("-J kept"), sh.occupy("-J doomed")
    assert "No job identification" in sh.refused("scancel")
    assert "Invalid job id" in sh.refused("scancel ''") and "no such job" in sh.refused("scancel 999999")
    sh("scancel -n doomed")
    sh.reach(named, "CANCELLED")
    again = sh.run(f"scancel {named}")
    assert again.returncode == 0 and "already ended" in again.stderr
    assert sh.job(kept)["JobState"] == "RUNNING"
