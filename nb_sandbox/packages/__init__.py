"""Packages that follow the kernel: one that a cell imports and the sandbox lacks is brought in."""
