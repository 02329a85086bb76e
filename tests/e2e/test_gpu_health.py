"""Faulty, misused and idle cards, on the double of NVIDIA's library. Its GPUs 0 and 1 are whole cards of 40G."""

import json
import os
import re
import signal

import pytest

from conftest import BUILD
from lab import until


@pytest.fixture
def box(machine):
    shell = machine()
    shell.env.update(LD_LIBRARY_PATH=f"{BUILD}/tests/doubles", NVML_DOUBLE_STATE=str(shell.dir))
    shell("roster up")
    shell.configure(f"[node {shell('sinfo -h -o %N')}]\nsockets = 1\ncores_per_socket = 8\nthreads_per_core = 1\n")
    return shell


def reason(box):
    return box("sinfo -h -o %E")


def uuids(box, arguments):
    return box.output_of(f"{arguments} --wrap 'echo $ROSTER_GPU_UUIDS'")


def use_gpu(card, mib):
    return f"echo $$ {mib} >> processes{card}"


def test_a_card_with_an_ecc_fault_is_withheld_until_it_is_clean(box):
    box.write("ecc0", "2")
    until(lambda: "GPU 0 is withheld: 2 uncorrectable ECC errors" in reason(box), "the fault to be seen")
    assert "GPU 0 is withheld" in box("sinfo -R -o %E")
    assert "GPU-00" not in uuids(box, "-G3")
    job = box.submit("-G4 --wrap true")
    assert "GPUs that are withheld" in box(f"roster why {job}") and "ECC" in box(f"roster why {job}")
    box("rm ecc0")
    box.reach(job, "COMPLETED")
    assert "GPU 0 is clean" in (box.cluster / "log/controller.log").read_text()


def test_only_a_serious_xid_withholds_a_card_and_that_outlasts_restarts(box):
    box.write("xid0", "31")
    box.write("xid1", "79")
    until(lambda: "GPU 1 is withheld: Xid 79" in reason(box), "the event to be seen")
    box("roster down && roster up")
    assert reason(box) == "GPU 1 is withheld: Xid 79: it fell off the bus"
    box.configure("[cluster]\ngpu_recovery = 1s\n")
    until(lambda: reason(box) == "none", "the card to come back")


def test_a_process_outside_any_job_withholds_its_card_alone(box):
    job = box.submit(f"-G1 --wrap '{use_gpu(0, 100)}; exec sleep 600'")
    box.read("processes0")
    box.write("drawing2", f"{os.getpid()} 50")
    outsider = box.start(f"{use_gpu(1, 100)}; exec sleep 600")
    try:
        until(lambda: reason(box) != "none", "the outsider to be seen")
        assert reason(box) == f"GPU 1 is withheld: process {outsider.pid} (sleep) holds it from outside any job"
        assert box.job(job)["JobState"] == "RUNNING"
        box.configure("[cluster]\ntolerated_gpu_processes = sleep\n")
        assert reason(box) == "none"
    finally:
        outsider.kill()
        outsider.wait()


def test_a_lost_card_is_withheld_and_new_ones_are_adopted(box):
    box.write("lost1", "1")
    until(lambda: "GPU 1 is withheld: the driver cannot reach it" in reason(box), "the loss to be seen")
    box("rm lost1")
    until(lambda: reason(box) == "none", "the card to come back")
    box.write("whole2", "1")
    until(lambda: "gained NVIDIA A100-SXM4-40GB (GPU-20)" in box("scontrol show nodes"), "the change to be seen")
    until(lambda: box("sinfo -h -o %T") == "idle", "the node to greet again")
    assert uuids(box, "-G3") == "GPU-00,GPU-10,GPU-20"
    assert "has changed: it lost" in (box.cluster / "log/controller.log").read_text()


def test_a_job_that_outgrows_its_part_is_stopped_and_its_neighbour_is_not(box):
    modest = box.submit(f"--gres=gpu:0.25 --wrap '{use_gpu(0, 10000)}; env > env; exec sleep 600'")
    box.read("env")
    assert box("grep ^ROSTER_GPU_ env | sort").split() == [
        "ROSTER_GPU_FRACTION=0.25", "ROSTER_GPU_MEMORY_MIB=10240", "ROSTER_GPU_UUIDS=GPU-00"]
    box.write("child.sh", "#!/bin/sh", use_gpu(0, 12288), "sleep 600")
    greedy = box.submit("--gres=gpu:0.25 --wrap 'setsid ./child.sh; true'")
    box.reach(greedy, "OUT_OF_MEMORY")
    said = "it used 12G of the memory of GPU 0"
    assert said in box.read(f"slurm-{greedy}.out") and said in box(f"roster why {greedy}")
    assert box.job(modest)["JobState"] == "RUNNING"


def test_a_slice_serves_a_request_for_memory_or_for_its_type(box):
    assert uuids(box, "--gres=gpu:3g.20gb:1").startswith("MIG-")
    box.occupy("--gres=gpu:2 --gpu-memory=30G")
    assert uuids(box, "--gpu-memory=20G").startswith("MIG-")


def test_use_is_recorded_and_reported_against_what_was_held(box):
    box.write("busy0", "80")
    job = box.submit(f"-G2 --gpu-memory=30G --wrap '{use_gpu(0, 2048)}; until [ -e release ]; do sleep 0.05; done'")

    def report(by):
        return json.loads(box(f"roster report --by {by} --json"))

    until(lambda: report("job") and report("job")[0]["energy_j"], "the running job's use to be reported")
    box.release()
    box.reach(job, "COMPLETED")
    box("roster down && roster up")
    [row] = report("queue")
    assert row["queue"] == "all" and row["peak_memory_mib"] == 2048
    assert row["used_gpu_s"] == pytest.approx(0.4 * row["watched_gpu_s"], abs=0.02)
    assert 0 < row["watched_gpu_s"] <= row["held_gpu_s"]
    assert 0 < row["energy_j"] <= 200 * row["held_gpu_s"]
    assert re.search(r"^\(all\) +1 .* 40% +2.0G", box("roster report"), re.M)
    assert int(box(f"sacct -nXj {job} -o ConsumedEnergyRaw")) == int(row["energy_j"])
    assert "busy 40% of the time" in box(f"roster why {job}")


def test_the_owner_of_idle_gpus_is_warned_and_the_site_may_end_the_job(box):
    (box.dir / "mail").mkdir()
    (box.dir / "mail").chmod(0o777)
    box.write("sendmail", "#!/bin/sh", f"cat > {box.dir}/mail/draft && mv {box.dir}/mail/draft {box.dir}/mail/letter")
    box("roster down && PATH=$PWD:$PATH roster up")
    box.write("busy0", "50")
    box.configure("[cluster]\nidle_gpu_warning = 1s\nidle_gpu_limit = 2s\n")
    job = box.occupy("-G2 --gpu-memory=30G")
    assert "is leaving 1 of its 2 GPUs idle" in box.read("mail/letter")
    until(lambda: "1 of this job's 2 GPUs" in box.read(f"slurm-{job}.out"), "the warning")
    assert box.job(job)["JobState"] == "RUNNING"
    box("rm busy0")
    box.reach(job, "CANCELLED")
    assert "stopped for idleness" in box(f"roster why {job}")


def test_a_job_that_will_not_die_keeps_only_what_it_holds(own):
    own.configure("[cluster]\nunkillable_timeout = 1\n")
    stuck = own.occupy("-w gpu1 -G1")
    shepherd = int(own(f"ps -o ppid= -p {own.pid_of(stuck)}"))
    os.kill(shepherd, signal.SIGSTOP)
    try:
        own(f"scancel {stuck}")
        own.reach(stuck, "CANCELLED")
        assert own("sinfo -h -n gpu1 -p main -o %E") == f"processes of job {stuck} will not die"
        needs_all = own.submit("-w gpu1 -G4 --wrap true")
        assert own.output_of("-w gpu1 -G3 --wrap 'echo $CUDA_VISIBLE_DEVICES'") == "1,2,3"
        assert own.job(needs_all)["JobState"] == "PENDING"
    finally:
        os.kill(shepherd, signal.SIGCONT)
    own.reach(needs_all, "COMPLETED")
