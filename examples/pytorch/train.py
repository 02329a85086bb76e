"""Fits y = 3x with one process for each GPU, or on CPUs where PyTorch finds none."""

import os

import torch
import torch.distributed as dist

rank, size = int(os.environ["SLURM_PROCID"]), int(os.environ["SLURM_NTASKS"])
on_gpu = torch.cuda.is_available()
if on_gpu:
    torch.cuda.set_device(int(os.environ["SLURM_LOCALID"]))
device = torch.device("cuda" if on_gpu else "cpu")
dist.init_process_group("nccl" if on_gpu else "gloo", rank=rank, world_size=size)

torch.manual_seed(rank)
layer = torch.nn.Linear(1, 1, bias=False).to(device)
model = torch.nn.parallel.DistributedDataParallel(layer)
optimiser = torch.optim.SGD(model.parameters(), lr=0.2)
for _ in range(30):
    x = torch.randn(64, 1, device=device)
    optimiser.zero_grad()
    torch.nn.functional.mse_loss(model(x), 3 * x).backward()
    optimiser.step()

print(f"rank {rank} of {size} on {os.environ['SLURMD_NODENAME']}: the weight is {layer.weight.item():.2f}")
dist.destroy_process_group()
