"""Take a broken word apart at its real hyphens, and put the predictions together again."""

import math
from collections.abc import Sequence

from respell.api.asking import ask
from respell.api.inputs import is_readable
from respell.api.slots import Slot
from respell.models.base import Alternative, Normalizer, Prediction
from respell.text.hyphens import SUSPENDED, Hyphens
from respell.text.tokens import LINE_BREAK, unbroken


def take_apart(slots: Sequence[Slot], hyphens: Hyphens, system: Normalizer) -> list[list[Slot]]:
    """Return the words and real hyphens of each slot. Most have one word, and stay as they are."""
    texts = dict.fromkeys(slot.text for slot in slots if slot.kept is None)
    broken = [text for text in texts if is_readable(text) and LINE_BREAK.search(text)]
    words = list(dict.fromkeys(word for text in broken for word in hyphens.questions(text)))
    alone = [range(i, i + 1) for i in range(len(words))]
    answers = ask(system, hyphens.language, words, alone, [False] * len(words)) if words else []
    modern = {word: answer.word for word, answer in zip(words, answers, strict=True)}
    parts = {token: hyphens.split(token, modern) for token in broken}
    return [
        _slots(parts[slot.text]) if slot.kept is None and parts.get(slot.text, [])[1:] else [slot]
        for slot in slots
    ]


def _slots(parts: Sequence[str]) -> list[Slot]:
    slots = [Slot(parts[0])]
    for hyphen, word in zip(parts[1::2], parts[2::2], strict=True):
        slots += [Slot("-", joinable=True), Slot(word, spaced=hyphen == SUSPENDED, joinable=True)]
    return slots


def put_together(slots: Sequence[Slot], predictions: Sequence[Prediction]) -> Prediction:
    """Return one prediction for the parts of a token. Its alternatives differ in one part."""
    if len(slots) == 1:
        return predictions[0]

    def joined(words: Sequence[str]) -> str:
        parts = zip(slots, words, strict=True)
        return "".join(" " * slot.spaced + unbroken(word) for slot, word in parts if word)

    words = [prediction.word for prediction in predictions]
    confidences = [p.confidence for p in predictions if p.confidence is not None]
    if len(confidences) < len(predictions):
        return Prediction(joined(words))
    others = [
        Alternative(
            joined([*words[:i], word, *words[i + 1 :]]),
            math.prod([*confidences[:i], probability, *confidences[i + 1 :]]),
        )
        for i, prediction in enumerate(predictions)
        for word, probability in prediction.alternatives
    ]
    others.sort(key=lambda other: -other.probability)
    return Prediction(joined(words), math.prod(confidences), tuple(others))
