"""From modern sources to the text and the counts that the experiments train on."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from respell.errors import RespellError
from respell.files import atomic_write
from respell.modern.cleaning import drop_overlap, drop_rare_characters, write_sentences
from respell.modern.collection import collect
from respell.modern.counts import ModernCounts
from respell.modern.moses import MosesWords

OVERLAP_WORDS = 8


def prepare_modern(
    paths: Sequence[Path],
    language: str,
    held_out: Iterable[Sequence[str]],
    folder: Path,
    *,
    max_tokens: int,
    rare_character: float,
) -> None:
    """Write `text.txt`, `counts.npz` and `report.json`. Lines that overlap `held_out` go."""
    collection = collect(paths, MosesWords(language), max_tokens)
    collection, overlapping_lines = drop_overlap(collection, held_out, OVERLAP_WORDS)
    collection, rare = drop_rare_characters(collection, rare_character)
    counts = ModernCounts.of(collection)
    if not counts.in_text.any():
        raise RespellError(
            f"the modern corpus for {language} has no running text: {', '.join(map(str, paths))}",
            fix="Language models need sentences. Add a text file or a Wikipedia dump.",
        )
    write_sentences(folder / "text.txt", collection)
    counts.save(folder / "counts.npz")
    report = {
        "tokens": int(counts.in_text.sum()),
        "types": len(counts.words),
        "overlapping_lines": overlapping_lines,
        "rare_characters": rare,
    }
    with atomic_write(folder / "report.json") as file:
        json.dump(report, file, ensure_ascii=False)
