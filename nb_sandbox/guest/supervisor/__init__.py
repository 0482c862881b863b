"""PID 1 of a sandbox: one thread, with an event loop of its own."""
