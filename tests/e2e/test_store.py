"""A disk that fills or fails, a store that is damaged, and backups."""

import os
import sqlite3

import pytest

from conftest import BUILD
from lab import DATA, is_alive, until

COUNTED = "--wrap 'echo $SLURM_JOB_ID >>ran'"


def takes_work(shell):
    return shell.run(f"sbatch --parsable {COUNTED}").stdout.strip()


def live_through(shell, harm, mend, words):
    ending, lasting = shell.occupy(), shell.submit("--wrap 'echo $$; sleep 600'")
    shell.pid_of(lasting)
    shell.run(harm)
    taken = list(iter(lambda: takes_work(shell), ""))
    assert words in shell.refused("sbatch --wrap true") and words in shell.refused(f"scancel {lasting}")
    shell.release()
    until(lambda: not is_alive(shell.pid_of(ending)), "the job to end")
    assert shell.job(lasting)["JobState"] == "RUNNING"
    shell(mend)
    taken.append(until(lambda: takes_work(shell), "the cluster to take work"))
    shell.reach(ending, "COMPLETED")
    until(lambda: shell("squeue -h -o %i") == lasting, "the jobs to run")
    assert sorted(shell.read("ran").split(), key=int) == taken and is_alive(shell.pid_of(lasting))


@pytest.mark.root
def test_a_full_disk_refuses_work_until_there_is_room(machine):
    shell = machine()
    state = shell.cluster / "state"
    shell(f"mkdir -p {state} && unshare --mount sh -c 'mount -t tmpfs -o size=8m,mode=700 none {state} && "
          f"roster up --emulate {DATA}/lab.conf'")
    filler = f"/proc/{(shell.cluster / 'run/gpu1.pid').read_text().strip()}/root{state}/filler"
    live_through(shell, f"cat /dev/zero >{filler}", f"rm {filler}", "disk is full")


def test_a_disk_that_cannot_sync_acknowledges_nothing(machine):
    shell = machine()
    shell(f"cp {BUILD}/dev/disk-double.so . && ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "
          f"LD_PRELOAD=$PWD/disk-double.so DISK_DOUBLE_FAULT=$PWD/fault roster up --emulate {DATA}/lab.conf")
    live_through(shell, "touch fault", "rm fault", "I/O error")


def test_a_damaged_store_is_reported_and_left_alone(own):
    job_id = own.submit(f"--hold {COUNTED}")
    own("roster backup good.db && roster down")
    path = own.cluster / "state/roster.db"
    with sqlite3.connect(path) as store:
        store.execute("UPDATE cluster SET format = 999")
    assert "format 999, from a newer Roster" in own.refused("roster up")
    with store:
        store.execute("UPDATE cluster SET format = 1")
        store.execute("UPDATE jobs SET record = x'0a'")
    store.close()
    assert "damaged" in own.refused("roster up")
    whole = path.read_bytes()
    for contents, words in ((whole[:9000], "malformed"), (b"not a database, " * 100, "not a database")):
        path.write_bytes(contents)
        assert words in own.refused("roster up") and path.read_bytes() == contents
    path.write_bytes(b"")
    assert "it is empty" in own.refused("roster up")
    own(f"rm -r {path.parent}")
    assert "roster restore" in own.refused("roster up") and not path.exists()
    own("roster restore good.db")
    own(f"scontrol release {job_id}")
    assert own.read("ran") == job_id and int(own.submit("--hold --wrap true")) > 1000000


def test_a_restored_backup_starts_nothing_twice(own):
    lasting = own.submit("-w gpu1 --wrap 'echo $$; sleep 600'")
    ended = own.submit("-w gpu2 --wrap 'echo $SLURM_JOB_ID >>ran; until [ -e release ]; do sleep 0.05; done'")
    waited = own.submit(f"-d afterany:{ended} {COUNTED}")
    own.read("ran")
    own("roster backup copy.db")
    assert own("stat -c %a copy.db; ls copy.db*") == "600\ncopy.db"
    own.release()
    own.reach(waited, "COMPLETED")
    newer = own.submit("-w gpu3 --wrap 'echo $$; sleep 600'")
    own.pid_of(newer)

    assert "no sound backup" in own.refused("head -c 20000 copy.db >cut.db; roster restore cut.db")
    assert "the store itself" in own.refused(f"roster backup {own.cluster}/state/roster.db")
    assert "1 waiting job is held" in own("roster restore copy.db")
    own.reach(ended, "NODE_FAIL")
    until(lambda: not is_alive(own.pid_of(newer)), "the job that the backup lacks to be killed")
    assert "backup" in own(f"roster why {waited}") and own.job(lasting)["JobState"] == "RUNNING"
    assert int(own.submit("--wait --wrap true")) > int(newer)
    assert own.read("ran").split() == [ended, waited] and is_alive(own.pid_of(lasting))


def test_a_store_in_the_first_format_opens_whole(own):
    with sqlite3.connect(own.dir / "old.db") as old:
        old.executescript((DATA / "stores/format-1.sql").read_text())
    own("roster restore old.db")
    assert own("sacct -anP -j 1,2 -o jobid,jobname,state,exitcode | grep -v batch").splitlines() == [
        "1|first|FAILED|3:0", "1.0|true|COMPLETED|0:0", "2_1|sweep|COMPLETED|0:0", "2_2|sweep|COMPLETED|0:0"]
    assert "gres/gpu=2" in own("sacct -anXP -j 1 -o alloctres")
    assert own("squeue -h -o '%i %j %l %r'") == "4 held 1:30:00 JobHeldUser"
    assert 'test "$WORD" = kept' in own("scontrol write batch_script 4 -")
    assert "kill_wait = 2" in own("roster config show")
    if os.geteuid() == 0:  # the job is root's, and succeeds only with its environment
        own("scontrol release 4")
        own.reach("4", "COMPLETED")
