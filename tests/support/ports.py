"""Ports for servers that are told their number before they start, while other tests run."""

import socket
import sys

from jupyter_client.connect import LocalPortCache


def free_port(address="127.0.0.1"):
    """A port that nothing listens on, and that Linux gives to no one else for a minute.

    It is left with a connection in TIME_WAIT. A server that names the port can still bind it,
    as long as it sets SO_REUSEADDR, which ZeroMQ, Go, sshd and `create_server` do.
    """
    with socket.create_server((address, 0)) as listener:
        port = listener.getsockname()[1]
        if sys.platform == "linux":
            with socket.create_connection((address, port)) as client:
                # TIME_WAIT falls to the side that closes first.
                listener.accept()[0].close()
                client.recv(1)
    return port


def reserve_ports_of_kernels():
    """Jupyter lets go of the ports that it picks, and a kernel dies if one is taken meanwhile."""
    LocalPortCache.find_available_port = lambda _, address: free_port(address)
