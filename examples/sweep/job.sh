#!/bin/bash
#SBATCH --job-name=sweep
#SBATCH --array=0-3
#SBATCH --gpus-per-node=0.25
#SBATCH --time=5
#SBATCH --output=results/%a.txt

rates=(0.001 0.01 0.1 0.3)
python3 trial.py "${rates[SLURM_ARRAY_TASK_ID]}"
