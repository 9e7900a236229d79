#!/usr/bin/python3
"""Forwards 64-byte frames over memif through a fabric, and through testpmd instead.

Another testpmd makes the frames and counts those that come back. It has one core, and whatever
forwards has another. The repeats are interleaved, and each case shows its best second. A forwarder
spins while it waits, so rates mean nothing on a busy machine, and are then left out.

Instructions are the difference between a long run and a short one under valgrind.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

LEAST_SHARE, MOST_INSTRUCTIONS, LEAST_GAIN = 0.6, 900, 3
ONE_SWITCH, FAT_TREE = "leaf-spine:leaves=1,spines=1,hosts=2", "fat-tree:k=4"
TRANSPARENT = ",mode=transparent"
PREFIX = ",prefix=10.253.0.0/16"  # Where testpmd's flowgen sends to.
SOCKETS = ("left", "right")
LEFT, RIGHT = (f"/proc/self/cwd/{name}" for name in SOCKETS)  # DPDK takes only whole paths.
FABRICS = {
    "transparent": [ONE_SWITCH, f"0=memif:{LEFT}{TRANSPARENT}", f"1=memif:{RIGHT}{TRANSPARENT}"],
    "routed": [ONE_SWITCH, f"0=memif:{LEFT}", f"1=memif:{RIGHT}{PREFIX}"],
    "six links": [FAT_TREE, f"0=memif:{LEFT}{TRANSPARENT}", f"15=memif:{RIGHT}{TRANSPARENT}"],
}
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]


def testpmd(role: str, core: int, mode: str) -> list[str]:
    devices = [f"--vdev=net_memif{i},role={role},socket={path},socket-abstract=no"
               for i, path in enumerate((LEFT, RIGHT))]
    return ["stdbuf", "-oL", "dpdk-testpmd", "--no-huge", "-m", "128", "--no-pci", "--no-shconf",
            "--no-telemetry", f"--lcores=(0,1)@{core}", *devices, "--", "--no-mlockall",
            "--total-num-mbufs=8192", "--stats-period=1", f"--forward-mode={mode}"]


def weft(program: Path, case: str) -> list[str]:
    fabric, *ports = FABRICS[case]
    return [str(program.resolve()), "live", fabric, *(f"--port={port}" for port in ports),
            "--json=report"]


@contextmanager
def running(command: list[str], folder: Path) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, cwd=folder,
                          env={**os.environ, "RUNTIME_DIRECTORY": str(folder)}) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


def cpu_s(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def frames_per_s(forwarder: list[str], folder: Path, core: int, seconds: int) -> float:
    """Of the best second in which both programs had their cores, or 0."""
    started = time.monotonic()
    deadline = started + 60
    with running(forwarder, folder) as process:
        while not all((folder / name).exists() for name in SOCKETS):
            if time.monotonic() > deadline:
                sys.exit(f"{' '.join(forwarder)} made no sockets")
            time.sleep(0.05)
        counts: list[int] = []
        samples: list[tuple[float, ...]] = []
        with running(testpmd("client", core, "flowgen"), folder) as generator:
            for line in generator.stdout or []:
                counts += map(int, re.findall(r"RX-packets: (\d+)", line))
                if len(counts) == len(SOCKETS):
                    if sum(counts):
                        samples.append((sum(counts), time.monotonic(), cpu_s(process.pid),
                                        cpu_s(generator.pid)))
                    counts = []
                # Two testpmds often fail to connect, and a client tries only once.
                if not samples and "dpdk-testpmd" in forwarder and time.monotonic() > started + 5:
                    return 0
                if not samples and time.monotonic() > deadline:
                    sys.exit(f"no frames came back from {' '.join(forwarder)}")
                if len(samples) > seconds:
                    break
            else:
                sys.exit("the generator ended early; is dpdk-testpmd installed?")
    steps = ([new - old for old, new in zip(*pair)] for pair in zip(samples, samples[1:]))
    return max((frames / wall for frames, wall, *cpu in steps if min(cpu) > 0.9 * wall), default=0)


def instructions(program: Path, case: str, core: int) -> float:
    totals = []
    for seconds in (1, 5):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            frames_per_s(CACHEGRIND + weft(program, case), folder, core, seconds)
            totals.append((int((folder / "counts").read_text().split()[-1]),
                           json.loads((folder / "report").read_text())["packets"]["sent"]))
    return float((totals[1][0] - totals[0][0]) / (totals[1][1] - totals[0][1]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=Path("build/apps/weft/weft"))
    parser.add_argument("--release", type=Path, help="the last release's program, to run beside it")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=2, help="of each repeat")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("this needs two cores")
    commands = {"testpmd": testpmd("server", cores[-1], "io")}
    for case in FABRICS:
        for suffix, program in (("", options.weft), (", release", options.release)):
            if program:
                commands[case + suffix] = ["taskset", "-c", str(cores[-1]), *weft(program, case)]
    best = dict.fromkeys(commands, 0.0)
    for _ in range(options.repeats):
        for case, command in commands.items():
            with tempfile.TemporaryDirectory() as folder:
                best[case] = max(best[case],
                                 frames_per_s(command, Path(folder), cores[0], options.seconds))
    idle = all(best.values())
    missed = not idle
    print(f"testpmd: {best['testpmd'] / 1e6:.2f} million frames a second" if idle
          else "no rates: the machine is busy")
    for case, (fabric, *_) in FABRICS.items():
        cost = instructions(options.weft, case, cores[0])
        line = f"{case}: {cost:.0f} instructions a frame"
        missed |= fabric == ONE_SWITCH and cost > MOST_INSTRUCTIONS
        if idle:
            share = best[case] / best["testpmd"]
            line += f", {best[case] / 1e6:.2f} million a second, {share:.0%} of testpmd"
            missed |= fabric == ONE_SWITCH and share < LEAST_SHARE
        if idle and options.release:
            gain = best[case] / best[f"{case}, release"]
            line += f", {gain:.2f} times the release"
            missed |= fabric == FAT_TREE and gain < LEAST_GAIN
        print(line, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
