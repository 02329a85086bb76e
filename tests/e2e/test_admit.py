"""The check that sshd makes before it lets a user in."""

import os
import shutil
import signal

import pytest

from lab import DATA, Shell, until

pytestmark = pytest.mark.root
ANN, BOB, CAT = 61001, 61002, 61003


@pytest.fixture
def node(machine):
    """Commands run in a mount namespace that has three more users, and its own /etc/pam.d."""
    outside = machine()
    for name in ("passwd", "group"):
        shutil.copy(f"/etc/{name}", outside.dir)
    outside(f"printf '%s:x:%s:%s::/:/bin/sh\\n' ann {ANN} {ANN} bob {BOB} {BOB} cat {CAT} {CAT} >>passwd; "
            "echo wardens:x:61500:cat >>group; mkdir pam.d")
    mount = "for name in passwd group pam.d; do mount --bind $name /etc/$name || exit 127; done; exec \"$@\""
    shell = Shell(outside.place, outside.cluster, prefix=["unshare", "--mount", "sh", "-c", mount, "-"])
    shell(f"roster up --emulate {DATA}/lab.conf")
    return shell


def verdict(shell, user, options="--node gpu1", stage="account"):
    done = shell.run(f"PAM_USER={user} PAM_TYPE={stage} roster admit --dir {shell.cluster} {options}")
    assert (done.returncode == 0) == (done.stdout + done.stderr == "")
    return done.stdout + done.stderr or "in"


def test_only_while_and_where_their_job_runs(node):
    node.as_user(BOB).submit("-H -w gpu1 --wrap true")
    assert "ann has no job running on gpu1" in verdict(node, "ann")
    job = node.as_user(ANN).occupy("-N2 -w gpu[1-2]")
    until(lambda: verdict(node, "ann", "--node gpu2") == "in", "the second node")
    assert verdict(node, "ann") == verdict(node, "ann", stage="open_session") == "in"
    assert "no job running on gpu3" in verdict(node, "ann", "--node gpu3")
    assert "bob has no job" in verdict(node, "bob")
    node(f"scancel {job}")
    node.reach(job, "CANCELLED")
    assert "ann has no job" in verdict(node, "ann") and verdict(node, "ann", stage="close_session") == "in"


def test_it_needs_neither_daemon_and_believes_no_dead_shepherd(node):
    job = node.as_user(ANN).occupy("-w gpu1")
    node.kill_daemon("controller")
    node.kill_daemon("gpu1")
    assert verdict(node, "ann") == "in" and "no job" in verdict(node, "bob")
    os.kill(int(node(f"ps -o ppid= -p {node.pid_of(job)}")), signal.SIGKILL)
    until(lambda: "no job" in verdict(node, "ann"), "the shepherd to be missed")
    node("roster up")


def test_root_and_the_listed_group_pass_and_all_else_fails_closed(node):
    assert verdict(node, "root", "--mistyped") == verdict(node, "cat", "--group nosuch,wardens --dir /nosuch") == "in"
    assert "no job" in verdict(node, "bob", "--group wardens") and "no job" in verdict(node, "cat")
    node.as_user(ANN).occupy("-w gpu1")
    for arguments, words in [(("ann", "--dir /nosuch"), "cannot be listed"), (("0",), "no user 0"),
                             (("ann", "--mistyped"), "--mistyped"), (("''",), "is for pam_exec"),
                             (("ann", "--node gpu1", "auth"), "in an account line"), (("$'\\e[2J'",), "no user ?[2J")]:
        assert words in verdict(node, *arguments)
    assert "needs root" in verdict(node.as_user(ANN), "ann")
    assert "/var/lib/roster" in node.run("PAM_USER=ann PAM_TYPE=account roster admit --node gpu1").stdout
    node("mkdir stuck; mkfifo stuck/setup")
    assert "does not answer" in verdict(node, "ann", "--dir stuck")


def test_through_pam(node):
    node.write("pam.d/sshd", f"account required pam_exec.so quiet stdout {node.place.root}/bin/roster admit "
                             f"--dir {node.cluster} --node gpu1 --group wardens")
    node.as_user(ANN).occupy("-w gpu1")
    for user in ("ann", "cat", "root"):
        assert "account management done" in node(f"pamtester sshd {user} acct_mgmt")
    refused = node.run("pamtester sshd bob acct_mgmt")
    assert refused.returncode == 1 and "Access denied: bob has no job running on gpu1" in refused.stdout
