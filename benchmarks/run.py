"""Times hopkit beside its peers. docs/performance.md gives the method and the environments."""

import argparse
import os
import pickle
import re
import signal
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import worker
from jobs import JOBS, Job


class Environment:
    """A worker process. It is stopped between requests, so that its idle threads cannot spin."""

    def __init__(self, python: str) -> None:
        variables = {
            name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")
        }
        command = [python, "-W", "ignore", worker.__file__]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables
        )

    def ask(self, function: str, *arguments: Any) -> Any:
        self.process.send_signal(signal.SIGCONT)
        pickle.dump((function, arguments), self.process.stdin, protocol=5)
        self.process.stdin.flush()
        reply = pickle.load(self.process.stdout)
        self.process.send_signal(signal.SIGSTOP)
        return reply


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def run_case(
    job: Job,
    case: tuple[Any, ...],
    environments: dict[str, Environment],
    rounds: int,
    bandwidth: float,
) -> str:
    inputs = job.make(*case)
    running, preparation, peak, expected = {}, {}, {}, None
    for name, (environment, _) in job.contenders.items():
        reply = environment in environments and environments[environment].ask(
            "prepare", job.name, name, inputs
        )
        if reply:
            result, preparation[name], peak[name] = reply
            running[name] = environments[environment]
            expected = expected or result
            job.check(expected, result, inputs)
    samples = [
        {name: environment.ask("measure", name) for name, environment in running.items()}
        for _ in range(rounds)
    ]
    for environment in environments.values():
        environment.ask("forget")

    times = {name: [sample[name] for sample in samples] for name in running}
    median = {name: statistics.median(seconds) for name, seconds in times.items()}
    title = f"{job.name} ({', '.join(map(str, case))})"
    print(title)
    for name, seconds in times.items():
        spread = (max(seconds) - min(seconds)) / median[name] / 2
        print(
            f"    {name:26}{duration(median[name]):>10} ±{spread:<5.0%} peak {peak[name] / 1e6:5.0f} MB   prepared in {duration(preparation[name])}"
        )
    ours = next(iter(median))
    line = f"{title:52}{duration(median[ours]):>9}"
    if peer := min(
        (name for name in median if not name.startswith("hopkit")), key=median.get, default=None
    ):
        line += f" {median[peer] / median[ours]:6.1f}x {peer} {duration(median[peer])}"
    if job.steps:
        line += f", {job.steps(inputs) / median[ours] / 1e9:.3g} G steps/s"
    if job.traffic:
        line += f", {job.traffic(inputs) / median[ours] / bandwidth:.0%} of bandwidth"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for 'job (case)'"
    )
    parser.add_argument("--peers", type=Path, help="the folder with the environments dgl and pyg")
    parser.add_argument(
        "--gpu", action="store_true", help="run the GPU's jobs instead of the CPU's"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    environments = {"local": Environment(sys.executable)}
    if options.peers:
        environments |= {
            name: Environment(str(options.peers / name / "bin" / "python"))
            for name in ("dgl", "pyg")
        }
    summary = []
    try:
        bandwidth = environments["local"].ask("bandwidth", options.gpu)
        for job in (job for job in JOBS.values() if job.on_gpu == options.gpu):
            for case in job.cases:
                if re.search(options.pattern, f"{job.name} ({', '.join(map(str, case))})"):
                    try:
                        summary.append(run_case(job, case, environments, options.rounds, bandwidth))
                    except FileNotFoundError as error:
                        print(f"skipped: {error.filename} is not present; set HOPKIT_DATA")
    finally:
        for environment in environments.values():
            environment.process.kill()
    print(
        f"\nMedians of {options.rounds}, against the fastest peer. Bandwidth is {bandwidth / 1e9:.0f} GB/s.",
        *summary,
        sep="\n",
    )


if __name__ == "__main__":
    main()
