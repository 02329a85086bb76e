"""Whatever a job is called, that stays text."""

import email
import email.policy
import json
import os
import re
from xml.etree import ElementTree

import pytest

from lab import DATA, Shell, until

MARKUP = b"<b>&amp;]]>\"q\" 'r' \\ %s%n, |x"
NAMES = [b"\x1b[2J\x07\r\nFORGED: 1\t\x7f", b"\xff\x9b2J\xc2\x9b\xc3", "\ufffe\u202e\u2028FORGED".encode(), MARKUP,
         b"../up/x", b"..", b"=1+1", b"-rf", "é=?utf-8?q?x?=".encode()]
FILES = ["_[2J___FORGED: 1__", "__2J___", "_________FORGED", MARKUP.decode(), ".._up_x", "_.", "=1+1", "_rf",
         "é=?utf-8?q?x?="]
UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e\u2028\ufffe]|^FORGED", re.M)


@pytest.fixture(scope="module")
def named(_place):
    """For each name a job has run and been mailed about, and one is held, with it in every free text."""
    _place.home = _place.make_directory()
    shell = Shell(_place, _place.home / "cluster")
    shell("mkdir -m 777 mail out")
    shell.write("sendmail", "#!/bin/sh", f"cat >{shell.dir}/mail/.$$; mv {shell.dir}/mail/.$$ {shell.dir}/mail/$$")
    shell(f"PATH=$PWD:$PATH roster up --emulate {DATA}/lab.conf")
    for name in NAMES:
        shell.env["N"] = os.fsdecode(name)
        texts = '--job-name="$N" --comment="$N" --wckey="$N" --account="$N"'
        shell(f"sbatch {texts} -o out/%x --mail-type=END --wrap 'srun --job-name=\"$N\" true' && "
              f'sbatch -H {texts} --output=/dev/null /dev/stdin "$N" <<<"#!/bin/sh"')
    until(lambda: len(list((shell.dir / "mail").glob("[0-9]*"))) == len(NAMES), "the mail")
    yield shell
    shell("roster down --cancel")


def output(shell, command):
    done = shell.start(command, stdout=-1)
    text = done.communicate()[0].decode()  # strictly
    assert done.returncode == 0, command
    return text


@pytest.mark.parametrize("command", [
    "squeue -t all -o %all", "scontrol show job", "sacct -o all", "sprio; sshare -a; sacctmgr show assoc",
    "qstat.pbs -x; qstat.pbs -xaws", "qstat.pbs -xf; qstat.pbs -xf -F dsv", "qstat.gridengine -r",
    "qstat.gridengine -j $(seq -s, 2 2 18)", "qacct -j", "tasks -l -f", "roster why 2; roster why 3; roster report",
])
def test_in_listings(named, place, command):
    text = output(named, command)
    assert text and not UNSAFE.search(text)


def test_in_a_report_that_is_split_or_goes_to_a_spreadsheet(named, place):
    rows = [line.split("|") for line in output(named, "sacct -nP -o JobName,Comment,WCKey,Account").splitlines()]
    assert {len(row) for row in rows} == {4} and ["'=1+1"] * 4 in rows
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@\""))]


def test_in_json(named, place):
    for names in ([job["name"] for job in json.loads(output(named, "squeue --json"))["jobs"]],
                  [job["name"] for job in json.loads(output(named, "sacct --json"))["jobs"]],
                  [job["Job_Name"] for job in json.loads(output(named, "qstat.pbs -f -F json"))["Jobs"].values()]):
        assert {MARKUP.decode(), NAMES[0].decode(), "??2J???"} <= set(names)


@pytest.mark.parametrize("command, tag", [
    ("qstat.gridengine -xml -r", "JB_name"), ("qstat.gridengine -xml -j $(seq -s, 2 2 18)", "JB_job_name")])
def test_in_xml(named, place, command, tag):
    names = [element.text for element in ElementTree.fromstring(output(named, command)).iter(tag)]
    assert len(names) == len(NAMES) and MARKUP.decode() in names


def test_in_mail(named, place):
    texts = [path.read_bytes() for path in (named.dir / "mail").iterdir()]
    letters = [email.message_from_bytes(text, policy=email.policy.default) for text in texts]
    assert len({tuple(letter.keys()) for letter in letters}) == 1
    assert not any(UNSAFE.search(letter["Subject"] + letter.get_content()) for letter in letters)
    for name in (MARKUP, NAMES[-1]):
        assert any(f"Name={name.decode()} " in letter["Subject"] for letter in letters)


def test_in_slurms_file_names(named, place):
    assert sorted(os.listdir(named.dir / "out")) == sorted(FILES)


def test_in_the_other_dialects_file_names(sh):
    sh("mkdir out; cd out; qsub.pbs -h <<<true; qsub.pbs -h -j oe -o '$PBS_JOBNAME.pbs' <<<true; "
       "qsub.gridengine -h -cwd <<<true; qsub.gridengine -h -cwd -j y -o '$JOB_NAME.ge' <<<true")
    jobs = sh("squeue -h -o %i -S i").split()
    for job in jobs:
        sh(f"scontrol update JobId={job} Name=$'../a\\nb'; scontrol release {job}")
    until(lambda: not sh("squeue -h"), "the jobs to end")
    endings = ["pbs", "ge", *(letter + job for letter in "oe" for job in jobs[::2])]
    assert os.listdir(sh.dir) == ["out"] and set(os.listdir(sh.dir / "out")) == {f".._a_b.{end}" for end in endings}
