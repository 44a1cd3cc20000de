"""Time `symmle exercises` on four problems, for a class and for one a tenth of its size.

Usage: python benchmarks/exercises.py [STUDENTS]
"""

import os
import subprocess
import sys
import tempfile
import time

from symmle.exercises import bank

PROBLEMS = ("drawing-pin", "ferry-queue", "level-crossing", "flour-bags")


def measure(students: int) -> float:
    files = [bank.files()[name] for name in PROBLEMS]
    with tempfile.TemporaryDirectory() as folder:
        options = ["-o", folder, "--count", str(students), "--to", "latex", "--jobs", "2"]
        before, start = sum(os.times()[2:4]), time.perf_counter()
        command = [sys.executable, "-m", "symmle", "exercises", *files, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, busy = time.perf_counter() - start, sum(os.times()[2:4]) - before
    print(f"{students} students x {len(files)} problems: {seconds:.1f} s ({busy:.1f} s of CPU)")
    return seconds


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    small, large = measure(size // 10), measure(size)
    print(f"ten times the students: {large / small:.1f} times the time")
