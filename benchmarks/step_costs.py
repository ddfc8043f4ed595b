"""Write workflow/costs.tsv from the benchmark's logs in work/, its records, and timed networks.

The `benchmark` rows are measured. The `paper` rows are extrapolated from them, and from a few
training steps of each network at its published size.
"""

import argparse
import math
import re
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

from respell.experiment.config import read_params
from respell.experiment.costs import StepCost
from respell.experiment.machine import Usage
from respell.experiment.plan import Pipeline
from respell.experiment.records import CoverageRecord, Record
from respell.experiment.step import with_ancestors
from respell.experiment.versions import METHOD_VERSIONS
from respell.modern.wikipedia import read_paragraphs

# The rough means of the seven corpora: tokens and types of U, and tokens of test and dev sample.
TOKENS, TYPES, DECODED_TOKENS = 90_000, 20_000, 17_000
PAIRS_IN_AN_M_STEP = 3 * TYPES
LETTERS, WORD_LENGTH = 100, 8
# How the distinct words and the distinct bigrams of a text are assumed to grow with its length.
WORDS, BIGRAMS = 0.5, 0.75
GROWTH = {
    # step: the exponents of its time and disk, and of its memory
    "modern": (1, BIGRAMS),
    "ngrams": (1, BIGRAMS),
    **dict.fromkeys(["drill", "adaptive", "coverage"], (WORDS, BIGRAMS)),
    **dict.fromkeys(["bands", "candidates", "trie", "letters", "norma", "csmt"], (WORDS, WORDS)),
}


def row(size, step, seconds, memory_mb, disk_mb, gpu=False):
    return StepCost(
        size=size,
        step=step,
        mean_seconds=round(fmean(seconds), 1),
        longest_seconds=round(max(seconds), 1),
        memory_mb=round(memory_mb),
        disk_mb=round(disk_mb, 1),
        gpu=gpu,
    )


def measured_rows(plan):
    # A log's name ends in its job's key.
    logs = {path.stem[-12:]: path for path in Path("work/logs").rglob("*.log")}
    methods = {step.key: step.method for step in with_ancestors(plan.records)}
    # No study has these.
    for method in ("own_model", "shard", "cut", "slice", "join"):
        methods |= {log.stem[-12:]: method for log in Path("work/logs", method).rglob("*.log")}
    jobs = defaultdict(list)
    for job in methods.keys() & logs.keys():
        if end := re.search(r"wrote (.+) \(([\d.]+) CPU s, (\d+) MB\)", logs[job].read_text()):
            files = Path(end[1]).parent.rglob("*") if end[1].startswith("work/") else []
            disk = sum(file.stat().st_size for file in files) / 2**20
            jobs[methods[job]].append((float(end[2]), int(end[3]), disk))
    rows = {}
    for method, measured in jobs.items():
        seconds, memory, disk = zip(*measured, strict=True)
        rows[method] = row("benchmark", method, seconds, max(memory), fmean(disk))
    # The records know of more corpora than one work/ does. A hybrid's are those of its model.
    for cell in plan.cells:
        if (method := cell.predictions.method) in rows.keys() - {
            "hybrid"
        } and cell.product.exists():
            usage, known = Record.load(cell.product).usage, rows[method]
            most = {
                "longest_seconds": max(known.longest_seconds, usage.cpu_seconds),
                "memory_mb": max(known.memory_mb, usage.peak_memory_mb),
            }
            rows[method] = known.model_copy(update=most)
    return rows


def wikipedia_rows(dump, studies):
    before = Usage.so_far(None)
    text = "\n".join(read_paragraphs(dump))
    after = Usage.so_far(None)
    for size in ("benchmark", "paper"):
        times = studies[size].modern.max_tokens / len(text.split())
        seconds = times * (after.cpu_seconds - before.cpu_seconds)
        disk = times * len(text.encode()) / 2**20
        yield row(size, "wikipedia", [seconds], after.peak_memory_mb, disk)


def time_network(kind, settings, batch, small_batch):
    """Return the seconds an example and the MB of a full batch, from two small ones."""
    import numpy as np
    import torch

    from respell.models.nmt.network import new_network
    from respell.models.noisy_channel.edits import spell_out
    from respell.models.noisy_channel.transducer import Transducer
    from respell.modern.lstm import LstmModel

    torch.set_num_threads(1)
    if kind == "lstm":
        units = list(map(str, range(settings.vocabulary)))
        network = LstmModel(units, np.ones(len(units) + 1, np.int64), settings).network
    elif kind == "transducer":
        network = Transducer.random(LETTERS, settings, np.random.default_rng(0))
    else:
        network = new_network(LETTERS, settings, seed=0)

    def loss(size):
        if kind == "lstm":
            return network.softmax_loss(torch.randint(LETTERS, (settings.window + 1, size)))
        if kind == "transducer":
            return network(spell_out("abcdefghi", [("abcdefgh", "abcdiefg")] * size)).sum()
        return network.losses(*torch.randint(4, LETTERS, (2, size, WORD_LENGTH))).sum()

    network.train()
    peaks = []
    for size in (small_batch, small_batch, 2 * small_batch):
        start = time.process_time()
        loss(size).backward()
        seconds = (time.process_time() - start) / size
        peaks.append(Usage.so_far(None).peak_memory_mb)
    weights_mb = sum(weight.numel() for weight in network.parameters()) * 4 / 2**20
    activations = (peaks[2] - peaks[1]) * max(batch / small_batch - 2, 0)
    # An optimizer and a checkpoint hold about four more copies of the weights.
    return seconds, peaks[2] + activations + 4 * weights_mb, weights_mb


def timed(*arguments):
    """Each in a process of its own, whose peak memory is then that network's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(time_network, *arguments).result()


def network_rows(paper, small, more_text):
    lstms = [paper.word_lstm, paper.character_lstm]
    windows, memory, disk = zip(*(timed("lstm", x, x.batch_size, 2) for x in lstms), strict=True)
    seconds = [x.steps * x.batch_size * each for x, each in zip(lstms, windows, strict=True)]
    # The text is held as 4 bytes a character, of which a token has about six.
    text_mb = paper.modern.max_tokens * 6 * 4 / 2**20
    yield row("paper", "lstm", seconds, max(memory) + text_mb, fmean(disk), gpu=True)

    # Scoring is taken to cost a third of training.
    word, letter = (each / x.window / 3 for x, each in zip(lstms, windows, strict=True))
    batch = paper.hmm.m_step.batch_size
    pair, _, disk = timed("transducer", paper.hmm.network, batch, batch // 2)
    m_step = paper.hmm.m_step.epochs * PAIRS_IN_AN_M_STEP * pair
    rnn_e_step = TYPES * paper.rnn.candidates * pair / 3 + TOKENS * paper.rnn.beam * word
    rescored = DECODED_TOKENS * paper.rerank.hypotheses * (word + WORD_LENGTH * letter)
    for step, seconds in {
        "hmm": paper.hmm.iterations * (m_step + TYPES * paper.candidates.count * pair / 3),
        "rnn": paper.rnn.iterations * (m_step + rnn_e_step),
        "direct": paper.direct.schedule.epochs * PAIRS_IN_AN_M_STEP * pair + rnn_e_step,
        "rerank_words": DECODED_TOKENS * paper.generation.beam * WORD_LENGTH * letter,
        "rerank_sentences": rescored,
    }.items():
        memory = small[step].memory_mb * more_text**BIGRAMS
        yield row("paper", step, [seconds], memory, disk, gpu=True)

    designs = [paper.nmt.design(name) for name in ("att-lstm", "att-rnn", "transformer")]
    measured = (timed("nmt", design, design.training.batch_size, 32) for design in designs)
    pairs, memory, disk = zip(*measured, strict=True)
    # Early stopping decides how long it trains. Twice the warm-up is a guess.
    training = designs[0].training
    seconds = [2 * training.warm_up * training.batch_size * each for each in pairs]
    yield row("paper", "nmt", seconds, max(memory), fmean(disk), gpu=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path, help="a small Wikipedia dump, to time its extraction")
    dump = parser.parse_args().dump
    pipeline = Pipeline(read_params())
    plan, paper = pipeline.plans["benchmark"], pipeline.studies["paper"]
    small = measured_rows(plan)
    if unseen := METHOD_VERSIONS.keys() - small.keys() - {"wikipedia"}:
        raise SystemExit(f"work/logs has no finished job of: {', '.join(sorted(unseen))}")

    tokens = fmean(CoverageRecord.load(step.product).tokens for step in plan.coverage)
    more_text = paper.modern.max_tokens / tokens
    rows = [*small.values(), *wikipedia_rows(dump, pipeline.studies)]
    for step, exponents in GROWTH.items():
        cost, (longer, larger) = small[step], (math.pow(more_text, x) for x in exponents)
        seconds = [longer * cost.mean_seconds]
        rows.append(row("paper", step, seconds, larger * cost.memory_mb, longer * cost.disk_mb))
    rows += network_rows(paper, small, more_text)

    rows.sort(key=lambda cost: (cost.size, list(METHOD_VERSIONS).index(cost.step)))
    lines = [StepCost.model_fields, *(cost.model_dump().values() for cost in rows)]
    StepCost.sheet.write_text("".join("\t".join(map(str, line)).lower() + "\n" for line in lines))


if __name__ == "__main__":
    main()
