"""The engines alone: compilation, the cost of a sweep, its memory and traffic, and what blocks and devices lose.

    python benchmarks/kernel.py LOG [--models mwm-t tum] [--topics 128] [--engine svi] [--block 0 16] [--devices 1 2]

A random tenth of the sessions is held out. A block of 0 and candidates of -1 are the defaults. For several CPU
devices, set JAX_NUM_CPU_DEVICES. Memory is the compiled loop's, as XLA counts it, beside the estimate that `fit`
checks, which also covers the host's copies. Traffic is what each device hands to the sweep's all-reduce operations.
"""

import argparse
import math
import re
import time
from itertools import product

import numpy as np
from measure import heading, row

import queryzoo as qz
from queryzoo.inference import driver
from queryzoo.inference.devices import Devices
from queryzoo.inference.fit import Job
from queryzoo.inference.problem import Problem
from queryzoo.zoo.corpus import CorpusArrays


def traffic(program: str) -> int:
    reduced = re.findall(r"= (.*?) all-reduce(?:-start)?\(", program)
    shapes = re.findall(r"[sf]32\[([\d,]*)\]", " ".join(reduced))
    return sum(4 * math.prod(map(int, filter(None, shape.split(",")))) for shape in shapes)


def figures(job: Job, test: CorpusArrays) -> list[str]:
    started = time.perf_counter()
    first = np.uint32(0), np.int32(0), np.int32(1)
    compiled = driver.compiled_loop(job.devices.platform).lower(job.plan.step, job.plan.state, *first).compile()
    compiling, memory = time.perf_counter() - started, compiled.memory_analysis()
    marks = []
    run = job.run(observe=lambda run: marks.append((time.perf_counter(), run.steps)))
    sweep = (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1])
    items = sum(len(each.unit) for each in job.observed.emitted)
    perplexity = np.exp(-job.posterior(run).with_weights(job.seed).terms_logp(test).sum() / test.lengths("term").sum())
    return [
        f"{job.sweeps}",
        f"{perplexity:.0f}",
        f"{compiling:.1f}",
        f"{1e3 * sweep:.0f}",
        f"{1e9 * sweep / items:.0f}",
        f"{(memory.argument_size_in_bytes + memory.temp_size_in_bytes) / 1e6:.0f}",
        f"{job.engine.memory(Problem.of(job.observed), job.devices) / 1e6:.0f}",
        f"{traffic(compiled.as_text()) / 1e6:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", nargs="+")
    parser.add_argument("--models", nargs="+", default=["mwm-t", "tum", "ctm", "lda-t"])
    parser.add_argument("--engine", choices=["gibbs", "svi"], default="gibbs")
    parser.add_argument("--sweeps", type=int)
    parser.add_argument("--device")
    for name, default in {"topics": 128, "block": 0, "candidates": -1, "devices": 1}.items():
        parser.add_argument(f"--{name}", type=int, nargs="+", default=[default])
    args = parser.parse_args()

    corpus = qz.prepare(qz.read_log(args.log)).arrays
    held_out = np.random.default_rng(0).random(corpus.sessions) < min(0.1, 20_000 / corpus.sessions)
    train, test = corpus.select(~held_out), corpus.select(held_out)
    heading(
        *("Model", "Topics", "Block", "Candidates", "Devices", "Sweeps", "Perplexity", "Compiling, s", "Sweep, ms"),
        *("Item, ns", "Memory, MB", "Estimate, MB", "Traffic, MB"),
    )
    for name, topics, block, tried, count in product(
        args.models, args.topics, args.block, args.candidates, args.devices
    ):
        engine = qz.Gibbs(args.sweeps, block or None, None if tried < 0 else tried)
        engine = qz.SVI(args.sweeps, block or None) if args.engine == "svi" else engine
        job = Job.of(qz.declare(name, topics), train, engine, devices=Devices.choose(args.device, count))
        data = job.plan.step.args[0]
        row(name, topics, data.blocks.shape.units, getattr(data, "candidates", ""), count, *figures(job, test))


if __name__ == "__main__":
    main()
