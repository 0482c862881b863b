"""The child's end of ``libraries``: does each step named on stdin, and prints its seconds."""

import asyncio
import contextlib
import sys
import time

import docker


class LlmSandbox:
    def __init__(self, image: str) -> None:
        self.image, self.session = image, None

    def load(self) -> None:
        import llm_sandbox.docker

        self.library = llm_sandbox

    def start(self) -> None:
        self.session = self.library.InteractiveSandboxSession(
            image=self.image, keep_template=True, skip_environment_setup=True
        )
        self.session.open()

    def python(self) -> None:
        result = self.session.run("1")
        if result.exit_code or result.stdout.split()[-1:] != ["1"]:
            raise RuntimeError(f"llm-sandbox gave {result!r}")

    def remove(self) -> None:
        # Its own close() waits 10 s for bash to heed SIGTERM.
        if self.session and self.session.container:
            remove(self.session.container.id)
        self.session = None


class SweRex:
    def __init__(self, image: str) -> None:
        self.image, self.deployment = image, None
        self.wait = asyncio.new_event_loop().run_until_complete

    def load(self) -> None:
        from swerex.deployment.docker import DockerDeployment
        from swerex.runtime import abstract

        self.Deployment, self.messages = DockerDeployment, abstract

    def start(self) -> None:
        self.deployment = self.Deployment(image=self.image, pull="never")
        self.wait(self.deployment.start())
        self.wait(self.deployment.runtime.create_session(self.messages.CreateBashSessionRequest()))

    def shell(self, command: str = "true", output: str = "") -> None:
        action = self.messages.BashAction(command=command)
        result = self.wait(self.deployment.runtime.run_in_session(action))
        if result.exit_code != 0 or result.output.strip() != output:
            raise RuntimeError(f"SWE-ReX gave {result!r}")

    def python(self) -> None:
        self.shell("python3 -c 'print(1)'", "1")

    def remove(self) -> None:
        if self.deployment and (name := self.deployment.container_name):
            try:
                self.wait(self.deployment.stop())
            finally:
                remove(name)
        self.deployment = None


def remove(container: str) -> None:
    """Returns once it is gone, so that its removal falls in nobody's turn."""
    with (
        contextlib.closing(docker.from_env()) as client,
        contextlib.suppress(docker.errors.NotFound),
    ):
        try:
            client.api.remove_container(container, force=True, v=True)
        except docker.errors.APIError as error:
            if error.status_code != 409:
                raise
            client.api.wait(container, condition="removed")


def main(name: str, image: str) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    peer = {"llm-sandbox": LlmSandbox, "SWE-ReX": SweRex}[name](image)
    try:
        for line in sys.stdin:
            step, started = getattr(peer, line.strip()), time.perf_counter()
            step()
            print(time.perf_counter() - started, file=replies, flush=True)
    finally:
        peer.remove()


if __name__ == "__main__":
    main(*sys.argv[1:])
