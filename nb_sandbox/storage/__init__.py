"""What the host keeps of each sandbox, in ``state_dir``."""
