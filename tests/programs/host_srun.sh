#!/bin/bash
# Stands in for the srun of a host cluster, on the nodes east and west. Only east has GPUs: those in HOST_GPUS.
# Like Slurm's, it gives its input to every task, and passes SIGTERM on. Its id goes to ~/srun.pid.
echo $$ >~/srun.pid
[[ -z $HOST_REFUSES ]] || { echo "srun: error: $HOST_REFUSES" >&2; exit 1; }
while [[ $1 == -* ]]; do shift; done
export SLURM_JOB_ID=77 SLURM_LAUNCH_NODE_IPADDR=127.0.0.1 SLURM_CPUS_ON_NODE=1
pipes=$(mktemp -d)
mkfifo "$pipes"/{east,west}
tee "$pipes/east" <&0 >"$pipes/west" &
SLURMD_NODENAME=east SLURM_STEP_GPUS=$HOST_GPUS CUDA_VISIBLE_DEVICES=$HOST_GPUS "$@" <"$pipes/east" &
east=$!
SLURMD_NODENAME=west "$@" <"$pipes/west" &
west=$!
trap 'kill $east $west; wait $east $west' TERM
wait $east $west
rm -r "$pipes"
