"""Running a shell command in a real terminal."""

import fcntl
import os
import re
import struct
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

from helpers import COMMAND


def in_terminal(command, columns=80):
    """Return the command's exit status and all that it printed, with its escape codes."""
    screen, device = os.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    environment = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "NO_COLOR")}
    environment |= {"TERM": "xterm", "PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    process = subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, stdout=device, stderr=device, env=environment
    )
    os.close(device)
    printed = b""
    with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
        while chunk := os.read(screen, 4096):
            printed += chunk
    os.close(screen)
    return process.wait(), printed.decode()


def screen_lines(printed):
    """Return the lines that stay on the screen. A progress bar writes over its own line."""
    plain = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", printed)
    return [line.split("\r")[-1].expandtabs().rstrip() for line in plain.rstrip().split("\r\n")]
