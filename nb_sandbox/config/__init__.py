"""What a user can set: the policy, flags, mounts, the allow-list and the host's own settings."""
