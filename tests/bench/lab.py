#!/usr/bin/python3
"""Measures a lab at full speed, against what the model allows. It needs an idle machine."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Callable

sys.path.append(str(Path(__file__).resolve().parents[1] / "lab"))
import labs  # noqa: E402

FAST = "fat-tree:k=4,rate=25G"
ONE_STREAM = """weft ctl exec h15 iperf3 --server --one-off >/dev/null &
until weft ctl exec h15 ss -Hlt | grep -q .; do sleep 0.1; done
weft ctl exec h0 iperf3 --client h15 --time 4 --json >stream.json; wait"""


def ping_excess_ms(user: labs.User) -> float:
    with user.lab(labs.LONG):
        text = user.ctl("exec", "h0", "ping", "-c", 50, "-i", 0.05, "h15")
    return labs.round_trips_ms(text)[0] - labs.LONG_ROUND_TRIP_MS


def bisection_percent(rate_bps: int, user: labs.User) -> float:
    with user.lab(labs.BISECTED.replace("rate=100M", f"rate={rate_bps / 1e6:g}M")):
        return 100 * labs.iperf_total(user, 5)[1] / rate_bps


def one_stream(user: labs.User) -> tuple[float, float]:
    """Its Gb/s, and the CPU seconds that weft, iperf3 and the kernel take for each gigabit."""
    def cpu_s() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = cpu_s()
    user.run("lab", FAST, "--", "sh", "-c", ONE_STREAM)
    got = json.loads((user.home / "stream.json").read_text())["end"]["sum_received"]
    return got["bits_per_second"] / 1e9, (cpu_s() - before) / (got["bytes"] * 8 / 1e9)


def salt_gain(user: labs.User) -> float:
    rates = []
    with user.lab(labs.POLARIZED):
        processes = labs.start_iperf(user, "--parallel", 32, "--time", 100)
        labs.await_senders(user)
        for scheme in ("unsalted", "salted"):
            user.ctl("scheme", scheme)
            time.sleep(1)
            rates.append(sum(labs.uplink_rates_bps(labs.measure(user, 4))))
    for process in processes:
        labs.finish(process, None)
    return rates[1] / rates[0]


def busy_demo_gain(user: labs.User) -> float:
    """Of `weft demo live`, beside two spinning processes for each core."""
    spinners = [subprocess.Popen(["timeout", "60", "sh", "-c", "while :; do :; done"])
                for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        return float(re.findall(r"carries (\S+) times", user.run("demo", "live")[0])[0])
    finally:
        for spinner in spinners:
            spinner.terminate()
            spinner.wait()


def start_and_end_s(user: labs.User, fabric: str) -> float:
    start = time.perf_counter()
    user.run("lab", fabric, "--", "true")
    return time.perf_counter() - start


def show(name: str, figure: float, least: float, most: float) -> bool:
    """Returns whether the figure is outside its bounds."""
    met = least <= figure <= most
    print(f"{name:44}{figure:8.3f}  {'within' if met else 'OUTSIDE'} {least} to {most}", flush=True)
    return not met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=Path("build/apps/weft/weft"))
    parser.add_argument("--release", type=Path, help="the last release's program, to run beside it")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as home:
        user, *release = (labs.User(program.resolve(), Path(home))
                          for program in (options.weft, options.release) if program)
        repeats = [[one_stream(each) for each in (user, *release)] for _ in range(3)]
        (rate, cost), *earlier = [max(tries) for tries in zip(*repeats)]
        print(f"{'one stream, Gb/s':44}{rate:8.3f}")
        missed |= show("one stream, CPU seconds a gigabit", cost, 0, 0.2)
        for earlier_rate, earlier_cost in earlier:
            missed |= show("one stream, times the release", rate / earlier_rate, 5, 100)
            print(f"{'the release, CPU seconds a gigabit':44}{earlier_cost:8.3f}")
        measures: list[tuple[str, Callable[[labs.User], float], float, float]] = [
            ("least ping above the model's, ms", ping_excess_ms, 0, 0.3),
            ("iperf3 over a 100 Mb/s bisection, %", partial(bisection_percent, 10**8), 85, 100),
            ("iperf3 over a 2 Gb/s bisection, %", partial(bisection_percent, 2 * 10**9), 85, 100),
            ("salted over unsalted", salt_gain, 1.4, 2.05),
            ("the demo's gain on a busy machine", busy_demo_gain, 1.4, 2.05),
        ]
        for name, measure, least, most in measures:
            missed |= show(name, measure(user), least, most)
        for k in (8, 16):
            name = f"start and end of {k**3 // 4} hosts, s"
            print(f"{name:44}{start_and_end_s(user, f'fat-tree:k={k}'):8.3f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
