#!/bin/bash
#SBATCH --job-name=mpi
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=5
set -e

"${MPICC:-mpicc}" -o sum sum.c
srun ./sum
