"""Takes sound from standard input no faster than it would be heard. cmus's own null output does not wait."""

import sys
import time

BYTES_A_SECOND = int(sys.argv[1])

due = time.monotonic()
while sound := sys.stdin.buffer.read(BYTES_A_SECOND // 10):
    due = max(due, time.monotonic() - 1) + len(sound) / BYTES_A_SECOND
    time.sleep(max(0, due - time.monotonic()))
