"""Stands in for a training run: descends a parabola at one learning rate, and prints the loss."""

import sys

rate, weight = float(sys.argv[1]), 0.0
for _ in range(10):
    weight -= rate * 2 * (weight - 3)
print(f"loss {(weight - 3) ** 2:.6f} at rate {rate}")
