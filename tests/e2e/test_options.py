"""What becomes of options, however they were typed, and of the submitter's variables."""

import pytest

from lab import DATA


def test_the_manual_has_the_current_table(sh):
    assert sh("roster check --options") + "\n" == (DATA.parents[1] / "docs" / "slurm-options.md").read_text()


@pytest.mark.parametrize("typed", [
    "--job-name=“two words” -a 1–3 -w gpu[1–2]", "–J ‘two words’ —array 1-3 −−nodelist=“gpu[1-2]”",
    "-J\u00a0“two words”\u00a0-a\u00a01-3 -w gpu[1-2]"])
def test_pasted_options_mean_the_same_typed_or_in_a_script(sh, typed):
    (sh.dir / "jöb.sh").write_bytes(f"\ufeff#!/bin/sh\r\n#SBATCH\t{typed}\r\ntrue".encode())
    for job_id in sh.submit(f"-H {typed} --wrap true"), sh.submit("-H jöb.sh"):
        assert sh(f"squeue -h -j {job_id} -o '%j|%K|%n'") == "two words|1-3|gpu[1-2]"


def test_an_apostrophe_is_no_quote(sh):
    sh.write("job.sh", "#!/bin/sh", "#SBATCH --comment=Ada’s # it’s hers")
    assert sh(f"squeue -h -o %k -j {sh.submit('-H job.sh')}") == "Ada’s"


def test_nothing_is_dropped_silently(sh):
    assert "no burst buffers" in sh.refused("sbatch --bb=x --wrap true")
    assert "Requested reservation is invalid" in sh.refused("sbatch --reservation=x --wrap true")
    assert "this one is testlab" in sh.refused("sbatch -M other --wrap true")
    assert "heterogeneous" in sh.refused("srun -n1 true : -n2 true")
    assert "socket" in sh.refused("sbatch --sockets-per-node=3 --wrap true")
    warning, line = sh("sbatch -H -M testlab --tmp=1G --wrap true 2>&1").splitlines()
    assert "--tmp has no effect" in warning and line.endswith("on cluster testlab")


def test_layout_options(sh):
    show = "--wrap 'echo $SLURM_CPUS_ON_NODE $SLURM_GPUS_ON_NODE'"
    assert sh.output_of(f"--mincpus=3 -B 2:4 --gpus-per-socket=1 {show}") == "3 2"


def test_export(sh):
    sh.write(".profile", "echo a banner", "export FROM_LOGIN=yes")
    (sh.dir / "variables").write_bytes(b"A=file\0B=two\nlines")
    sh.env |= {"SHELL": "/bin/sh", "A": "own", "B": "b"}
    for options, seen in [("", "own|b|"), ("--export=NONE", "||yes"), ("--export=NIL", "||"),
                          ("--get-user-env", "own|b|yes"),
                          ("--export=A,\\'B=x,y\\'", "own|x,y|yes"), ("--export=ALL,A=new", "new|b|"),
                          ("--export-file=variables", "file|two\nlines|")]:
        assert sh.output_of(f"""{options} --wrap 'srun sh -c "echo \\"\\$A|\\$B|\\$FROM_LOGIN\\""'""") == seen, options


def test_limits_are_carried_as_asked(sh):
    for options, seen in [("", "123 unlimited"), ("--propagate=CPU", "unlimited 500")]:
        sh(f"ulimit -S -f 123 -t 500; "
           f"sbatch -W -o limits {options} --wrap 'bash -c \"echo \\$(ulimit -f) \\$(ulimit -t)\"'")
        assert sh.read("limits") == seen


def test_a_job_from_a_job_gets_only_its_own_request(sh):
    sh.write("child.sh", "#!/bin/sh", "env | grep -e ^SLURM_ -e ^SRUN_ | cut -d= -f1 | sort", "srun nproc >/dev/null")
    sh.write("parent.sh", "#!/bin/sh", "export SRUN_CPUS_PER_TASK=2", "srun -n1 sbatch -W -o nested child.sh")
    sh.submit("-W -a 4 -n2 -c2 -G2 --mem=1G -L sim -A a --gpu-bind=closest --hint=nomultithread -m cyclic parent.sh")
    assert sh.read("nested") == sh.output_of("child.sh")
