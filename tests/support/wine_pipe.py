"""Serves Docker's named pipe under Wine while another Python runs.

python.exe wine_pipe.py PORT [that Python's arguments]

It shares no code with the package's own end of the pipe. Like Docker's, the pipe carries messages.
"""

import asyncio
import contextlib
import subprocess
import sys

PIPE = r"\\.\pipe\docker_engine"


async def _copy(source, sink):
    with contextlib.suppress(OSError), contextlib.closing(sink):
        while data := await source.read(1 << 18):
            sink.write(data)
            await sink.drain()


async def main(port, *arguments):
    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(port))
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    loop = asyncio.get_running_loop()
    loop.set_exception_handler(lambda *_: None)
    await loop.start_serving_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), relay), PIPE
    )
    return await asyncio.to_thread(subprocess.call, [sys.executable, *arguments])


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])))
