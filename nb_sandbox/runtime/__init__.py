"""The states of one sandbox, and the gate to its worker."""
