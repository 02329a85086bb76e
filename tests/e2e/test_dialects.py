"""One queue in four dialects: choosing between the two kinds of qsub, and what all have in common."""

import json
import re

import pytest

PBS, GRID_ENGINE = r"\d+(\[\])?\.testlab", r"Your job.* has been submitted"


@pytest.mark.parametrize("usual", ["pbs", "gridengine"])
@pytest.mark.parametrize("options, script, reply", [
    ("-cwd", "", GRID_ENGINE), ("-j y", "", GRID_ENGINE), ("-l h_rt=60", "", GRID_ENGINE),
    ("-hard", "", GRID_ENGINE), ("job.sh argument", "", GRID_ENGINE), ("", "true\n#$ -N x", GRID_ENGINE),
    ("-j oe", "", PBS), ("-lwalltime=60", "", PBS), ("-l select=1", "", PBS), ("-J 1-2", "", PBS),
    ("job.sh", "#PBS -N x\n#$OLD", PBS), ("-N x", "", None), ("job.sh", "#PBS -N x\n#$ -N y", None),
])
def test_qsub_goes_by_its_words_then_the_script_then_the_setting(sh, usual, options, script, reply):
    sh.write("job.sh", script, "true")
    said = sh(f"ROSTER_QSUB_DIALECT={usual} qsub -h {options}", script + "\ntrue\n")
    assert re.fullmatch(reply or (PBS if usual == "pbs" else GRID_ENGINE), said)


def test_signs_of_both_are_refused_unless_the_name_says_which(sh):
    sh.write("job.sh", "#PBS -N x", "true")
    assert "-J belongs to PBS, and -cwd to Grid Engine" in sh.refused("qsub -J 1-2 -cwd job.sh")
    assert "the script's #PBS belongs to PBS, and a word after" in sh.refused("qsub job.sh -l walltime=60")
    assert re.fullmatch(GRID_ENGINE, sh("qsub.gridengine -h job.sh"))
    assert "can be pbs or gridengine" in sh.refused("ROSTER_QSUB_DIALECT=lsf qstat")


def test_every_job_is_in_every_listing_and_any_qdel_ends_it(sh):
    sh("qsub -h -N from_pbs -j oe; qsub -h -cwd -N from_ge -b y true; sbatch -H -J from_slurm --wrap true", "true\n")
    sh("cleo-submit -np 1 sleep 600")
    for listing in "qstat", "qstat -a", "qstat -xml", "qstat -u '*'", "squeue -o %j", "tasks":
        assert sorted(re.findall(r"from_\w+|sleep", sh(listing))) == ["from_ge", "from_pbs", "from_slurm", "sleep"]
    pbs, _, slurm, cleo = sh("qselect").split()
    assert sh(f"qdel {slurm} {cleo}") == "" and "has deleted job" in sh("qdel from_ge")
    assert "that dialect's commands" in sh.run(f"qalter.gridengine -l gpu=1 {pbs.split('.')[0]}").stdout


def test_a_job_submitted_from_another_has_only_its_own_variables(sh):
    sh.write("marks", "echo ${SLURM_JOB_ID:+slurm} ${PBS_JOBID:+pbs} ${JOB_ID:+ge} $(qstat | head -c6) >>$HOME/seen")
    sh.write("last", "#!/bin/bash", ". ~/marks")
    sh.write("second", ". ~/marks", "sbatch -W ~/last")
    sh.write("first", ". ~/marks", "qsub -V -sync y ~/second")
    sh("sbatch -W --wrap 'qsub -V -W block=true first'")
    assert sh.read("seen").split("\n") == ["pbs Job id", "ge job-ID", "slurm Job id"]


def test_a_site_declares_aliases_features_and_labels(own):
    own.configure("[resource v100]\nis = gpu:slow\n[resource colour]\nis = feature\n[resource rmem]\nis = memory\n"
                  "[resource filesystems]\n")
    own("qsub -W block=true -o a -l select=1:v100=2,filesystems=home:eagle",
        "echo $CUDA_VISIBLE_DEVICES; cat $PBS_NODEFILE")
    own("qsub -sync y -cwd -o b -l colour=red,rmem=3G", "scontrol -d show job $JOB_ID | grep -o ' Nodes=.*Mem=[0-9]*'")
    assert (own.read("a"), own.read("b")) == ("0,1\ngpu3", " Nodes=gpu1 CPU_IDs=0 Mem=3072")
    assert "did you mean colour?" in own.refused("echo true | qsub -l color=red")


@pytest.mark.parametrize("lines, expected", [
    (["#PBS -l nodes=2:ppn=4:gpus=1:k80,mem=8gb,walltime=1:30", "#PBS -l storage=a -q q@server"],
     dict(dialect="pbs", nodes=2, tasks_per_node=4, gpus_per_node=1, memory_per_node_mib=4096, time_limit_s=90,
          queue="q", features=["k80"], resources=["storage", "gpu"])),
    (["#$ -pe openmp 4 -l gpu=2,h_vmem=1.5G,h_rt=1::", "#$ -N fit -t 1-99:2"],
     dict(dialect="gridengine", name="fit", tasks=4, gpus_per_node=2, memory_per_task_mib=1536, time_limit_s=3600,
          array="1-99:2", resources=["pe:openmp", "gpu"])),
])
def test_check_reads_any_dialect_with_no_cluster(machine, lines, expected):
    shell = machine()
    shell.write("job.sh", "#!/bin/sh", *lines)
    request = json.loads(shell("roster check job.sh"))
    assert {key: request[key] for key in expected} == expected
    shell.write("job.sh", lines[0], lines[0].split()[0] + " -y")
    assert "job.sh:2" in shell.refused("roster check job.sh")
