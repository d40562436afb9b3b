"""Runs MiniStack until standard input closes.

The parent holds the other end of that pipe, so the emulator saves its state
and stops however the parent ends, even by SIGKILL.
"""

import os
import signal
import sys
import threading

from ministack.app import main


def stop_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


# Out of the terminal's reach: Ctrl-C must let the parent finish its writes first.
os.setsid()
threading.Thread(target=stop_with_parent, daemon=True).start()
try:
    main()
finally:
    # Lambda workers are children in this process group.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)
