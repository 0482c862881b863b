"""What both ends of the pipe share. It needs only the standard library of Python 3.8."""
