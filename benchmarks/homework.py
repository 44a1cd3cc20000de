"""Time `symmle check` on a class's solutions to one problem, and on a class a tenth of its size.

Usage: python benchmarks/homework.py [STUDENTS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "homework"


def measure(students: int) -> float:
    """The example's solutions in turn: LaTeX, text and Markdown, right and wrong."""
    solutions = sorted((EXAMPLE / "solutions").iterdir())
    with tempfile.TemporaryDirectory() as folder:
        for student in range(students):
            solution = solutions[student % len(solutions)]
            Path(folder, f"{student}{solution.suffix}").write_bytes(solution.read_bytes())
        options = [str(EXAMPLE / "waiting.toml"), folder, "--to", "csv", "--jobs", "2"]
        before, start = sum(os.times()[2:4]), time.perf_counter()
        command = [sys.executable, "-m", "symmle", "check", *options]
        done = subprocess.run(command, check=False, capture_output=True, text=True)
        seconds, busy = time.perf_counter() - start, sum(os.times()[2:4]) - before
    if done.returncode > 1:
        sys.exit(done.stderr)
    print(f"{students} solutions: {seconds:.1f} s ({busy:.1f} s of CPU)")
    return seconds


if __name__ == "__main__":
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    small, large = measure(size // 10), measure(size)
    print(f"ten times the students: {large / small:.1f} times the time")
