"""A gamma fit to a file of a million rows, as a whole process, beside a bare SciPy script.

python benchmarks/large_gamma.py [ROWS]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SCRIPT = (
    "import numpy, scipy.stats; x = numpy.loadtxt('x.csv', skiprows=1); "
    "print(scipy.stats.gamma.fit(x, floc=0)[0])"
)
PROBLEM = 'model = "Gamma(shape=a, scale=b)"\ndata_file = "x.csv"\n'
REPEATS = 3


def run(arguments, folder):
    """The seconds of CPU, the megabytes of memory and the output of one Python process."""
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE
    ) as child:
        output = child.stdout.read().decode()
        usage = os.wait4(child.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def main():
    rows = int(sys.argv[1]) if sys.argv[1:] else 10**6
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        x = np.random.default_rng(0).gamma(2.5, 3, rows)
        np.savetxt(folder / "x.csv", x, "%.9g", header="x", comments="")
        (folder / "gamma.toml").write_text(PROBLEM)
        command = ["-m", "symmle", "derive", "gamma.toml", "--to"]
        theirs = min(run(["-c", SCRIPT], folder) for _ in range(REPEATS))
        ours = min(run([*command, "text"], folder) for _ in range(REPEATS))
        shape = json.loads(run([*command, "json"], folder)[2])["values"]["a"]
    print(f"script {theirs[0]:.2f} s {theirs[1]:4.0f} MB  shape {float(theirs[2]):.10f}")
    print(f"symmle {ours[0]:.2f} s {ours[1]:4.0f} MB  shape {shape:.10f}")
    print(f"ratio  {ours[0] / theirs[0]:.2f}; the document has {len(ours[2].splitlines())} lines")


if __name__ == "__main__":
    main()
