"""Runs random experiments through two builds of weft, and names those whose results differ.

    tests/bench/same_results.py OLD NEW [--runs N] [--first SEED] [--captures FILE...]

It is for work that must change no result. OLD runs on one worker and NEW on one to four, and their
reports and captures must be the same, to the picosecond.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator

SHAPES = [
    "fat-tree:k=4", "fat-tree:k=4", "fat-tree:k=6", "leaf-spine:leaves=3,spines=2,hosts=4,bundle=2",
    "clos:pods=2,leaves=2,spines=2,cores=2,hosts=2", "rail:servers=4,gpus=2,radix=4,gpu=none",
    "rail:servers=3,gpus=4", "torus:k=4,n=2", "torus:k=3,n=2", "mesh:k=3,n=2", "hypercube:n=3",
    "torus:k=5,n=1,routing=shortest", "omega:hosts=8", "pool:racks=2,hosts=3,devices=2",
    "torus:k=5,n=2", "omega:hosts=16", "fat-tree:k=10",
]
SCHEMES = ["unsalted", "resilient", "spray", "spray", "adaptive", "flowlet:gap=1us", "reps",
           "pinned", "salted:lag=on", "salted:weights=capacity", "sonic"]


def sometimes(rng: random.Random, share: float, *choices: str) -> list[str]:
    return [rng.choice(choices)] if rng.random() < share else []


def draw_fabric(rng: random.Random) -> str:
    control = rng.choice(["credit", "credit", "pfc", "pfc", "drop", "trim", "drop+pfc"])
    keys = [rng.choice(SHAPES), f"flow-control={control}"]
    keys += sometimes(rng, .4, "rate=100G/400G", "rate=400G/100G", "rate=25G", "rate=7G/33G")
    keys += sometimes(rng, .4, "latency=1us", "latency=10ns/700ns", "latency=50ns/30us")
    keys += sometimes(rng, .3, "switch-latency=0", "switch-latency=1us/10ns")
    keys += sometimes(rng, .5, "buffer=20kB", "buffer=100kB", "buffer=300kB")
    keys += sometimes(rng, .25, "forwarding=cut-through")
    keys += sometimes(rng, .3, "vcs=2", "vcs=3")
    keys += sometimes(rng, .3 if control == "pfc" else 0, "headroom=10kB", "headroom=40kB")
    keys += sometimes(rng, .2 if control != "credit" else 0, "memory=2MB,alpha=0.5", "memory=8MB")
    keys += sometimes(rng, .2 if "pfc" in control else 0, "watchdog=15us", "response=2us")
    keys += sometimes(rng, .15, "schedule=strict", "weights=1+3")
    return ",".join(keys)


def draw_traffic(rng: random.Random, fabric: str, captures: list[str]) -> str:
    if fabric.startswith("pool") and rng.random() < .8:
        return f"memory:accesses=300,reads=60%,near=50%,throttle={rng.choice(['on', 'off'])}"
    if captures and rng.random() < .12:
        return f"{rng.choice(captures)}:speed={rng.choice(['max', '100000'])},copies=2"
    kind = rng.choice([
        "permutation:", "permutation:", "incast:", "incast:every=20us,count=2,", "all-to-all:",
        "uniform:flows=40,", "uniform:load=60%,flows=60,", "all-reduce:order=random,",
        "all-reduce:algo=tree,", "all-reduce:algo=in-network,", "broadcast:chunk=20kB,"])
    keys = [f"size={rng.choice(['1', '5000', '70kB', '300kB'])}"]
    keys += sometimes(rng, .2, "qps=3") + sometimes(rng, .2, "start=3us", "start=150us")
    return kind + ",".join(keys + sometimes(rng, .5 if "vcs" in fabric else 0, "vc=1"))


def draw_fault(rng: random.Random, links: list[dict[str, Any]]) -> str:
    link = rng.choice(links)
    kind = rng.choice(["link:", "link:", "flap:down=7us,up=11us,for=200us,", "slow:rate=5G,",
                       "lossy:loss=5%,"])
    keys = [f"a={link['a']}", f"b={link['b']}", f"at={rng.choice([0, 1, 3, 9, 20])}us"]
    keys += sometimes(rng, 0 if "for=" in kind else .6, "for=5us", "for=300us")
    return kind + ",".join(keys + sometimes(rng, .6, "converge=4us", "converge=30us"))


def draw_run(rng: random.Random, weft: str, captures: list[str]) -> list[str]:
    fabric = draw_fabric(rng)
    run = [fabric, *(draw_traffic(rng, fabric, captures) for _ in range(rng.choice([1, 1, 2])))]
    run += ["--seed", str(rng.randrange(1000))]
    keys = sometimes(rng, .3, "window=16kB") + sometimes(rng, .2, "ack-every=4")
    keys += sometimes(rng, .3, "timeout=20us") + sometimes(rng, .35, "cc=dcqcn,kmin=5kB,kmax=30kB")
    transport = rng.choice(["go-back-n", "selective"]) + ":" + ",".join(keys + ["retries=3"])
    transport = rng.choice([transport] * 6 + ["uet", "uet:cc=rccc"])
    for option, values in [("--scheme", sometimes(rng, .6, *SCHEMES)),
                           ("--transport", sometimes(rng, .55, transport)),
                           ("--until", sometimes(rng, .3, "2us", "7us", "31us") or ["20ms"]),
                           ("--payload", sometimes(rng, .3, "1000", "8000"))]:
        run += [option, *values] if values else []
    listing = subprocess.run([weft, "topo", fabric, "--json", "-"], capture_output=True)
    links = json.loads(listing.stdout)["links"] if not listing.returncode else []
    for _ in range(rng.choice([0, 0, 0, 1, 2]) if links else 0):
        run += ["--fail", draw_fault(rng, links)]
    if links and rng.random() < .1:
        link = rng.choice(links)
        run += ["--capture-link", f"{link['a']}-{link['b']}"]
    return run


def results(weft: str, run: list[str], workers: int, captures: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "out.pcapng")
        done = subprocess.run([weft, "run", *run, "--workers", str(workers), "--json", "-",
                               *(["--capture", str(capture)] if captures else [])],
                              capture_output=True, timeout=300)
        report = json.loads(done.stdout or "{}")
        report.pop("run", None)
        return {"status": done.returncode, "report": report,
                "capture": hash(capture.read_bytes()) if capture.exists() else None}


def differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from differences(old[key], new.get(key), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place}: {old!s:.70} became {new!s:.70}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new")
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--captures", nargs="*", default=[])
    options = parser.parse_args()
    compared = differing = 0
    for seed in range(options.first, options.first + options.runs):
        rng = random.Random(seed)
        run = draw_run(rng, options.old, options.captures)
        workers, captures = rng.choice([1, 1, 2, 3, 4]), "--capture-link" in run or seed % 8 == 0
        old = results(options.old, run, 1, captures)
        if not old["report"]:
            continue
        found = list(differences(old, results(options.new, run, workers, captures)))
        compared += 1
        differing += bool(found)
        if found:
            print(f"{seed}: {shlex.join(run)} --workers {workers}", *found[:4], sep="\n    ")
    print(f"{differing} of {compared} runs differ")
    return bool(differing) or not compared


if __name__ == "__main__":
    sys.exit(main())
