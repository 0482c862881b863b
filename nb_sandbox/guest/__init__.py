"""What runs inside the sandbox, and the formats that both ends share.

It needs only the standard library of Python 3.8, and arrives through the pipe at each start.
Modules that the supervisor loads set ``TYPE_CHECKING = False`` themselves, because importing
``typing`` would add several milliseconds to every start.
"""
