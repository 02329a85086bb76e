#!/bin/bash
#SBATCH --job-name=checkpoint
#SBATCH --gpus=1
#SBATCH --time=2
#SBATCH --signal=USR1@60

# A minute before the limit, the program gets SIGUSR1, saves its place and exits with 99.
srun python3 train.py "${1:-1500}"
status=$?
((status == 99)) && scontrol requeue "$SLURM_JOB_ID"
exit "$status"
