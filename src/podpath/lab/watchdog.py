"""Outlasts a lab's owner just long enough to clean up after it, however the owner died.

Run as a script, it leads the process group of the lab's programs, and waits for the owner's end of its input to close.
"""

import os
import shutil
import signal
import sys
import time


def main(home: str) -> None:
    sys.stdin.buffer.read()
    group = os.getpid()
    if os.fork():
        os.wait()
        return
    os.setsid()
    os.killpg(group, signal.SIGKILL)
    time.sleep(0.2)  # a dying program may still write a file
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
