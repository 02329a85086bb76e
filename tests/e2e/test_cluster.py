"""Starting, joining and configuring a cluster."""

import os
import socket
import subprocess

import pytest

from conftest import BUILD
from lab import DATA, is_alive


def test_with_no_configuration_it_serves_this_machine(machine):
    shell = machine()
    shell("roster up")
    pids = [int(path.read_text()) for path in (shell.cluster / "run").glob("*.pid")]
    shell("roster up")
    assert pids == [int(path.read_text()) for path in (shell.cluster / "run").glob("*.pid")] and len(pids) == 2
    assert shell("sinfo -h -o '%N %c'") == f"{socket.gethostname().split('.')[0]} {len(os.sched_getaffinity(0))}"
    assert "controller running" in shell("roster doctor")
    job_id = shell.occupy()
    assert len(os.sched_getaffinity(shell.pid_of(job_id))) == int(shell.job(job_id)["NumCPUs"])
    shell("roster down --cancel")
    assert not any(map(is_alive, [*pids, shell.pid_of(job_id)]))


def test_env_works_for_any_directory(machine):
    shell = machine()
    shell.cluster = shell.cluster.with_name("it's a $very " + "long " * 30)
    shell.env["ROSTER_DIR"] = str(shell.cluster)
    shell("roster up --name solo")
    lines = shell("roster env")
    assert shell(f"unset ROSTER_DIR; PATH=/bin\n{lines}\nsinfo -h -o %N") == "solo"
    assert shell.output_of("<<<$'#!/bin/bash -l\\nsinfo -h -o %N'").endswith("solo")


def test_discovered_gpus_are_given_out_by_model(machine):
    shell = machine()
    double = f"LD_LIBRARY_PATH={BUILD}/tests/doubles"
    assert "4 GPUs" in shell(f"{double} roster up")
    assert "NVIDIA card 3 is left out" in shell(f"{double} roster doctor")
    show = "--wrap 'echo $ROSTER_GPU_UUIDS'"
    assert shell.output_of(f"--gres=gpu:a100:2 {show}") == "GPU-00,GPU-10"
    assert shell.output_of(f"--gres=gpu:3g.20gb:1 {show}") == "MIG-21"


def test_a_node_can_be_given_a_topology(machine):
    shell = machine()
    shell(f"roster up --emulate {DATA}/described.conf")
    assert shell("sinfo -h -o '%z %m %G'") == "2:2:2 16384 gpu:x200_sxm:4(S:0)"
    assert shell.output_of("-G2 --wrap 'echo $CUDA_VISIBLE_DEVICES'") == "0,2"


@pytest.fixture
def head(machine):
    shell = machine()
    shell("roster up --name head --login --listen 127.0.0.1:0")
    shell.address = (shell.cluster / "run/controller.address").read_text()
    return shell


def test_another_machine_joins_with_the_key(head, machine):
    worker = machine()
    worker(f"roster up --name worker --join {head.address} --key - <{head.cluster}/key")
    assert head("sinfo -h -o '%N %t'") == "worker idle"
    assert head.output_of("--wrap 'echo $SLURMD_NODENAME'") == "worker"
    assert (head.cluster / "key").read_bytes().strip() not in b"".join(
        path.read_bytes() for path in worker.cluster.iterdir() if path.is_file())

    worker.write("own.conf", "[cluster]", "operator_hosts = worker")
    assert "operator_hosts" in worker.refused("roster config apply own.conf")
    head("roster config apply own.conf")
    worker("roster config apply own.conf && roster down && roster up")


def test_a_wrong_key_gets_nothing_and_is_not_remembered(head, machine):
    stranger = machine()
    stranger.write("wrong", "ab" * 32)
    assert "does not accept this key" in stranger.refused(f"roster up --name x --join {head.address} --key wrong")
    assert "is not a key" in stranger.refused(f"roster up --join {head.address} --key /etc/passwd")
    assert "--key" in stranger.refused(f"roster up --join {head.address}")
    assert head("scontrol show nodes") == ""
    stranger(f"roster up --name y --join {head.address} --key {head.cluster}/key")


def test_the_controller_survives_strangers_at_its_port(head):
    host, port = head.address.split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
    without_key = subprocess.run(["openssl", "s_client", "-connect", head.address], input=b"", capture_output=True)
    assert without_key.returncode != 0
    assert "is UP" in head("scontrol ping")


@pytest.mark.parametrize("sent", [b"\xff\xff\xff\xff", b"\0\0\0\3\xff\xff\xff"])
def test_the_agent_hangs_up_on_nonsense(sh, sent):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(sh.cluster / "run/socket"))
        connection.sendall(sent)
        assert connection.recv(1) == b""
    assert "is UP" in sh("scontrol ping")


def test_a_configuration_applies_at_once_and_survives_a_round_trip(own):
    own(f"cat {DATA}/lab.conf - >new.conf", stdin="[queue small]\nnodes = gpu2\ndefault_gpus = 1\n"
        "default_time = 5\n[node gpu2]\ngpu = 0 off\n")
    own("roster config apply new.conf")
    assert own.output_of("-p small --wrap 'echo $CUDA_VISIBLE_DEVICES'") == "1"
    shown = own("roster config show")
    own("roster config show | roster config apply -")
    own(f"roster down && roster up --emulate {DATA}/lab.conf")
    assert own("roster config show") == shown and "default_time = 00:05:00" in shown


def test_a_configuration_as_really_saved_is_the_same(own):
    shown = own("roster config show")
    text = (DATA / "lab.conf").read_text().replace("\n", "  # note\r\n").replace(" = ", "\t=\u00a0")
    (own.dir / "saved.conf").write_bytes(("\ufeff" + text.replace("0-3", "0\u20133").replace("16G", "16 GB")).encode())
    own("roster config apply saved.conf")
    assert own("roster config show") == shown


@pytest.mark.parametrize("text, words", [
    ("[node gpu1]\nmemroy = 4G", 'bad.conf:2: this section has no key "memroy"; did you mean memory?'),
    ("[node gpu1]\n\nmemory = lots", 'bad.conf:3: memory: "lots" is not a size'),
    ("[node gpu1]\nsockets = 1\nsockets = 2", "bad.conf:3: sockets is set twice"),
    ("[node gpu1]\nsockets = 1\ncores_per_socket = 2\ngpu = 0 cores=0-3", "bad.conf:4: cores=0-3, but gpu1 has"),
    ("[node gpu1]\ngpu = 0-1 file=/dev/null", "bad.conf:2: 2 GPUs but 1 file"),
    ("[node gpu1]\ntopology = absent.xml", "bad.conf:2: topology: cannot read"),
    ("[node gpu[1-3]", "bad.conf:1: bad host list"),
    ("[nodes gpu1]", "bad.conf:1: there is no section [nodes]; did you mean node?"),
    ("[node gpu1]\ngpu = 0\nmap = gpu a b", "bad.conf:3: on gpu1: the map names 2 GPUs, but the node has 1"),
    ("[node gpu1]\nmap = fpga 3-1", "bad.conf:2: the range 3-1 runs backwards"),
    ("[resource cuda]\nis = card", 'bad.conf:2: is: "card" is none of gpu'),
    ("name = x", "bad.conf:1: name is outside any section"),
    ("[queue a]\nnodes = gpu9", "bad.conf:2: there is no node gpu9"),
    ("[queue a]\ndefault = yes\n[queue b]\ndefault = yes", "bad.conf:3: queues a and b cannot both be"),
    ("", "has no sections"),
])
def test_configuration_errors_name_the_line_and_change_nothing(sh, text, words):
    before = sh("roster config show")
    sh.write("bad.conf", text)
    assert words in sh.refused("roster config apply bad.conf")
    assert sh("roster config show") == before


def test_a_configuration_cannot_take_what_jobs_hold(sh):
    sh.occupy("-p short --gres=gpu:1")
    assert "would lose" in sh.refused(f"grep -v '^gpu = .*fast' {DATA}/lab.conf | roster config apply -")
    assert "no queue short" in sh.refused(f"sed s/short/brief/ {DATA}/lab.conf | roster config apply -")


def test_a_bad_file_starts_nothing(machine):
    shell = machine()
    shell.write("bad.conf", "[node a]", "sockets = many")
    assert "bad.conf:2" in shell.refused("roster up --emulate bad.conf")
    assert not shell.cluster.exists()


def test_a_new_key_shuts_out_the_old(machine):
    head, worker = machine(), machine()
    head("roster up --name head --login --listen 127.0.0.1:0")
    address = (head.cluster / "run/controller.address").read_text()
    head(f"roster up --listen {address} && cp {head.cluster}/key old.key")
    worker(f"roster up --name worker --join {address} --key old.key")
    running = worker.occupy()
    head("roster rekey")
    assert "does not accept this key" in worker.refused("squeue") + worker.refused("roster up --key old.key")
    worker(f"roster up --key {head.cluster}/key")
    worker.release()
    head.reach(running, "COMPLETED")
