"""What bubblewrap and Apptainer share: both run a child process of the host in namespaces."""
