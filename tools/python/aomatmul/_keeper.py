"""The process that owns a private daemon and its folder, and outlives a script that is killed.

It is run as a file, with the script's PID, the daemon's path and where to make the folder. It
prints the folder, starts the daemon on reading its configuration's path, and prints the daemon's
PID, and its exit status if it ends by itself. It clears up when the script ends or says "stop".
"""

import ctypes
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile

LOG = "daemon.log"
# A ramp at a stop lasts a minute at most.
LONGEST_STOP = 70
PR_SET_PDEATHSIG = 1


class Keeper:
    def __init__(self, script: int) -> None:
        self.script, self.signalled = script, False
        self.daemon: subprocess.Popen[bytes] | None = None
        self.orders = os.fdopen(0, "rb", buffering=0)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "signalled", True))

    def start(self, program: str, configuration: str, folder: str) -> None:
        prctl = ctypes.CDLL(None).prctl
        with open(os.path.join(folder, LOG), "wb") as log:
            self.daemon = subprocess.Popen(
                [program, "-c", configuration],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # In case this process is killed too.
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM)),
            )
        tell(self.daemon.pid)

    def serve(self, program: str, folder: str) -> None:
        tell(folder)
        # The end of the pipe is not enough to go by, since the script's forks hold it open.
        while os.getppid() == self.script and not self.signalled:
            if select.select([self.orders], [], [], 0.05)[0]:
                order = json.loads(self.orders.readline() or '"stop"')
                if order == "stop":
                    return
                self.start(program, order, folder)
            if self.daemon and self.daemon.poll() is not None:
                tell(self.daemon.returncode)
                self.daemon = None

    def stop(self) -> None:
        if self.daemon:
            self.daemon.terminate()
            self.daemon.send_signal(signal.SIGCONT)
            try:
                self.daemon.wait(LONGEST_STOP)
            except subprocess.TimeoutExpired:
                self.daemon.kill()
                self.daemon.wait()


def tell(value: object) -> None:
    os.write(1, json.dumps(value).encode() + b"\n")


def main(script: str, program: str, parent: str) -> None:
    keeper = Keeper(int(script))
    folder = tempfile.mkdtemp(prefix="aomatmul-", dir=parent)
    try:
        keeper.serve(program, folder)
    except BrokenPipeError:
        pass
    finally:
        keeper.stop()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
