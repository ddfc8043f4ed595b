"""Compute committed records again, and compare. The committed files are not touched.

Steps that work/ already has are reused: run this in a fresh clone to compute everything anew.
"""

# These came out when records were computed from nothing on an Intel Xeon without bfloat16. Of
# Slovene cells at n = 1,000 that an AMD EPYC had made, `lookup`, `norma-style`, `csmt-style` and
# `adaptive` were identical. `hmm`, `hmm+rerank`, `rnn`, `rnn+direct+rerank` and `direct` were
# within 0.24 points, and 1 to 4% of their tokens changed between right and wrong. Six NMT cells
# that another Xeon had made were identical.

import argparse
import subprocess
from pathlib import Path

from respell.experiment.config import read_params
from respell.experiment.plan import Pipeline
from respell.experiment.records import Record


def difference(committed, again):
    costless = ({**record.model_dump(), "usage": None} for record in (committed, again))
    if next(costless) == next(costless):
        return "identical"
    if not isinstance(committed, Record):
        return "DIFFERENT"
    flipped = int((committed.correct != again.correct).sum())
    return (
        f"DIFFERENT: {committed.test.accuracy:.2f} in the record, {again.test.accuracy:.2f} now; "
        f"{flipped} of {again.test.tokens} tokens changed between right and wrong"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path, nargs="+", help="files under results/")
    parser.add_argument("--cores", default="all")
    arguments = parser.parse_args()
    known = {step.product: step for step in Pipeline(read_params()).records("benchmark")}
    if unknown := [str(path) for path in arguments.records if path not in known]:
        raise SystemExit(f"not current with this machine's modern corpus: {', '.join(unknown)}")
    steps = [known[path] for path in arguments.records]

    inputs = [need.product for step in steps for need in step.needs]
    command = ["snakemake", "--cores", arguments.cores, "--quiet", "rules", "--", *inputs]
    if subprocess.run(command).returncode:
        raise SystemExit("Snakemake failed, so nothing was compared")
    verdicts = []
    for step in steps:
        again = step.measure()
        verdicts.append(difference(type(again).load(step.product), again))
        print(f"{step.product.parent.name:13} {step.label:36} {verdicts[-1]}", flush=True)
    raise SystemExit(set(verdicts) != {"identical"})


if __name__ == "__main__":
    main()
