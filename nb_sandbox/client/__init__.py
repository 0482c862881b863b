"""The host's end of the pipe. Whatever arrives here is hostile: check it and bound it."""
