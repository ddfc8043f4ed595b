"""A model folder: `model.json`, and `arrays.npz` with plain arrays.

Hash tables and the links of tries take most of a model's memory, and can be made again. So the
folder holds only what they list.

A prepared model is the other form: all its arrays as they lie in memory, in one file that is
mapped and not read. A language's ready model is kept so, in the user's cache folder. Most of a
model that was trained on it is the same, and is mapped from there in place of being unpacked.
"""

import io
import json
import mmap
import os
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

import numpy as np
import platformdirs

from respell.arrays import Bytes, Doubles, Floats, Ints, Longs, gather_rows, run_starts
from respell.errors import RespellError
from respell.files import atomic_folder
from respell.models.adaptive.candidates import Candidates
from respell.models.adaptive.char_lm import ContextCounts, PitmanYorLM
from respell.models.adaptive.prior import no_prior
from respell.models.folders import DESCRIPTION, Format, refusing_damage
from respell.modern.archive import write_arrays
from respell.search.count_table import CountTable, table_of
from respell.search.strings import BOUNDARY, Strings, keys_of
from respell.search.trie import ROOT, Trie, WordIndex

FORMAT = Format("respell adaptive model", 4)
ARRAYS = "arrays.npz"

Tree = TypeVar("Tree", bound=tuple[Any, ...])
Arrays = dict[str, np.ndarray]

_PREPARED, _MAPPED = Format("respell prepared model", 1), "arrays.bin"
_ALIGNMENT, _PIECE_BYTES = 64, 1 << 16
_LEAST_CODED = 2000
_LEAST_SHARED_BYTES = 100_000
_LEXICON = "channel.generator.lexicon.trie"


class _ListedCounts(NamedTuple):
    keys: Longs
    counts: Doubles

    @classmethod
    def of(cls, table: CountTable) -> "_ListedCounts":
        used = np.flatnonzero(table.counts)
        used = used[np.argsort(table.keys[used])]
        return cls(table.keys[used], table.counts[used])

    def indexed(self) -> CountTable:
        return table_of(*self)


class _ListedWords(NamedTuple):
    symbols: Bytes
    degrees: Bytes
    weights: Floats

    @classmethod
    def of(cls, index: WordIndex) -> "_ListedWords":
        symbols, child_starts = index.trie
        return cls(symbols, np.diff(child_starts).astype(np.uint8), index.weights())

    def indexed(self) -> WordIndex:
        return WordIndex.of(Trie.of(self.symbols, self.degrees), self.weights)


class _ListedCandidates(NamedTuple):
    starts: Longs
    forms: Strings
    word: Ints
    origin: Bytes
    scores: Floats

    @classmethod
    def of(cls, table: Candidates) -> "_ListedCandidates":
        return cls(table.starts, table.forms, table.word, table.origin, table.scores)

    def indexed(self) -> Candidates:
        return Candidates(self.starts, self.forms, keys_of(self.forms), *self[2:])


_LISTED: dict[type, Any] = {
    CountTable: _ListedCounts,
    WordIndex: _ListedWords,
    Candidates: _ListedCandidates,
    PitmanYorLM: ContextCounts,
}


class Stored(NamedTuple):
    """An opened folder. A part is unpacked only when it is asked for."""

    description: dict[str, Any]
    listed: Callable[[str], np.ndarray]
    mapped: Arrays
    shared: Collection[str]
    """The paths of the parts that `mapped` has."""

    def tree(self, kind: type[Tree], path: str) -> Tree:
        """Return the named tuple that was written under a name."""
        tree: Tree = self._branch(kind, path, False)
        return tree

    def _branch(self, kind: Any, path: str, is_mapped: bool) -> Any:
        is_mapped = is_mapped or path in self.shared
        if not hasattr(kind, "_fields"):
            array = self.mapped[path] if is_mapped else self.listed(path)
            return array if array.ndim else array.item()
        stored = kind if is_mapped else _LISTED.get(kind, kind)
        fields = get_type_hints(stored).items()
        tree = stored(*(self._branch(field, f"{path}.{name}", is_mapped) for name, field in fields))
        return tree if stored is kind else tree.indexed()


def prepared_models() -> Path:
    """Return the folder of the ready models. The name of each begins with its language."""
    return platformdirs.user_cache_path("respell") / "languages"


def write_folder(folder: Path, description: dict[str, Any], trees: Mapping[str, Any]) -> None:
    """Write a model whole or not at all. Its `trees` are nested named tuples of arrays."""
    members: Arrays = {}
    coded, parts = {}, dict[str, int]()
    for path, part in _parts(trees):
        parts |= _fingerprint(path, arrays := _listed(path, part))
        for name, array in arrays.items():
            if array.ndim and len(array) >= _LEAST_CODED and array.itemsize > 1:
                coded[name] = array.dtype.str, array.shape
                members.update(_encoded(name, array))
            else:
                members[name] = array
    description = description | {"coded": coded, "parts": parts}
    with atomic_folder(folder) as temporary:
        with (temporary / ARRAYS).open("wb") as file:
            write_arrays(file, members, compressed=True)
        checksum = zlib.crc32((temporary / ARRAYS).read_bytes(), _checksum(description, {}))
        FORMAT.write(temporary, description, checksum)


def write_prepared(folder: Path, description: dict[str, Any], trees: Mapping[str, Any]) -> None:
    """Do what `write_folder` does, for this machine and this code alone."""
    layout, parts, checksum = {}, dict[str, int](), 0
    with atomic_folder(folder) as temporary:
        with (temporary / _MAPPED).open("wb") as file:
            for path, part in _parts(trees):
                parts |= _fingerprint(path, _listed(path, part))
                for name, array in _flattened(path, part).items():
                    layout[name] = array.dtype.str, array.shape, file.tell()
                    for piece in _pieces(array):
                        file.write(piece)
                        checksum = zlib.crc32(piece, checksum)
            file.flush()
            os.fsync(file.fileno())  # Or after a power cut, a file of zeros could pass for it.
        written = {"status": _status(temporary / _MAPPED), "checksum": checksum, "code": _code()}
        description = description | {"layout": layout, "parts": parts, "written": written}
        _PREPARED.write(temporary, description, _checksum(description, {}))


def read_folder(folder: Path) -> Stored:
    """Open a folder of any format. Kernels trust their arrays, so every byte is checked."""
    description, checksum = FORMAT.read(folder)
    with refusing_damage(folder / ARRAYS):
        content = (folder / ARRAYS).read_bytes()
        members: Mapping[str, np.ndarray] = np.lib.npyio.NpzFile(io.BytesIO(content))
        if "parts" in description:
            found = zlib.crc32(content, _checksum(description, {}))
        else:  # Up to format 3, the checksum was of the unpacked arrays.
            found = _checksum(description, members := dict(members))
    with refusing_damage(folder):
        if found != checksum:
            raise ValueError(f"{DESCRIPTION} and {ARRAYS} do not match their checksum")
    if "features" not in description:
        members = _upgraded(dict(members))
        description |= {"features": _FEATURES_OF_FORMAT_2, "coded": {}}
    listed = partial(_decoded, members, description["coded"])
    return Stored(description, listed, *_shared_parts(description))


def read_prepared(folder: Path) -> Stored:
    """Map what `write_prepared` wrote.

    As git does, it trusts a file whose size and time are as they were, and checks any other.
    """
    description, checksum = _PREPARED.read(folder)
    with refusing_damage(folder), (folder / _MAPPED).open("rb") as file:
        written = description["written"]
        if _checksum(description, {}) != checksum or written["code"] != _code():
            raise ValueError("it is not as this code would write it")
        # Copy on write, since to a kernel a read-only array is another type.
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        is_untouched = _status(folder / _MAPPED) == written["status"]
        if not is_untouched and zlib.crc32(memory) != written["checksum"]:
            raise ValueError(f"{_MAPPED} does not match its checksum")
    arrays = {
        name: np.frombuffer(memory, kind, prod(shape), offset).reshape(shape)
        for name, (kind, shape, offset) in description["layout"].items()
    }
    return Stored(description, arrays.__getitem__, arrays, {name.split(".")[0] for name in arrays})


def _shared_parts(description: dict[str, Any]) -> tuple[Arrays, set[str]]:
    """Return the arrays of a prepared model that has some of this one's parts, and their paths."""
    if parts := description.get("parts", {}).items():
        for folder in prepared_models().glob(f"{description['language']}-*"):
            with suppress(RespellError, OSError):
                prepared = read_prepared(folder)
                same = {path for path, _ in parts & prepared.description["parts"].items()}
                if _LEXICON in same:
                    return prepared.mapped, same
    return {}, set()


def _pieces(array: np.ndarray) -> Iterator[bytes]:
    """Yield its bytes, and padding. Linux maps a file in pieces as large as it was written in."""
    content = array.ravel().view(np.uint8)
    for start in range(0, len(content), _PIECE_BYTES):
        yield content[start : start + _PIECE_BYTES].tobytes()
    yield bytes(-len(content) % _ALIGNMENT)


def _status(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


@cache
def _code() -> int:
    """Name the code that lays out tries and hash tables."""
    here = Path(__file__).parent
    sources = sorted([*here.glob("*.py"), *(here.parents[1] / "search").glob("*.py")])
    return zlib.crc32(b"".join(map(Path.read_bytes, sources)))


def _parts(trees: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each array, number and index under its path, as in `channel.bigram.starts`."""
    for name, tree in trees.items():
        if hasattr(tree, "_fields") and type(tree) not in _LISTED:
            yield from _parts(tree._asdict(), f"{prefix}{name}.")
        else:
            yield prefix + name, tree


def _flattened(path: str, tree: Any) -> Arrays:
    if not hasattr(tree, "_fields"):
        return {path: np.asarray(tree)}
    branches = (_flattened(f"{path}.{name}", branch) for name, branch in tree._asdict().items())
    return {name: array for branch in branches for name, array in branch.items()}


def _listed(path: str, part: Any) -> Arrays:
    return _flattened(path, _LISTED[type(part)].of(part) if type(part) in _LISTED else part)


def _fingerprint(path: str, listed: Arrays) -> dict[str, int]:
    """Name the content of a part, if it is worth sharing."""
    size = sum(array.nbytes for array in listed.values())
    return {path: _checksum({}, listed)} if size >= _LEAST_SHARED_BYTES else {}


def _checksum(description: dict[str, Any], arrays: Arrays) -> int:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    checksum = zlib.crc32(json.dumps([description, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
    return checksum


def _columns(name: str, array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield views of the columns as integers, so that coding keeps every bit."""
    for number, column in enumerate(array.reshape(len(array), -1).T):
        yield f"{name}/{number}", column.view(f"<i{array.itemsize}")


def _encoded(name: str, array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield arrays of bytes that deflate far better than the numbers themselves.

    A rising column gives way to its steps, and one of few distinct values to their indices. Then
    each byte of the numbers is an array of its own.
    """
    for path, column in _columns(name, array):
        if (column[1:] >= column[:-1]).all():
            yield f"{path}/first", column[:1].copy()
            column = np.diff(column, prepend=column[:1])
        distinct = np.sort(column)
        distinct = distinct[run_starts(distinct)]
        if len(distinct) <= min(len(column) // 4, 1 << 16):
            yield f"{path}/values", distinct
            places = table_of(distinct.astype(np.int64), np.arange(1.0, len(distinct) + 1))
            column = places.of(column.astype(np.int64)) - 1
            column = column.astype("u1" if len(distinct) <= 256 else "<u2")
        planes = np.ascontiguousarray(column).view(np.uint8).reshape(len(column), -1).T
        yield from ((f"{path}/{byte}", plane.copy()) for byte, plane in enumerate(planes))


def _decoded(members: Mapping[str, np.ndarray], coded: dict[str, Any], name: str) -> np.ndarray:
    if name not in coded:
        return members[name]
    result = np.empty(coded[name][1], coded[name][0])
    for path, column in _columns(name, result):
        planes = [members[f"{path}/{n}"] for n in range(8) if f"{path}/{n}" in members]
        numbers = np.stack(planes, axis=1).view(f"<u{len(planes)}")[:, 0]
        values = members.get(f"{path}/values")
        column[:] = numbers.view(column.dtype) if values is None else values.take(numbers)
        if f"{path}/first" in members:
            column[:1] = members[f"{path}/first"]
            np.cumsum(column, out=column)
    return result


# Formats 1 and 2 stored hash tables and tries as they lay in memory, and under other names.
_RENAMED = {
    "generative": "channel",
    "spacing": "segmentation",
    "finder": "generator",
    "estimate": "edit_models",
    "second_opinion": "right_to_left",
    "endings": "suffix_lm",
    "spelling": "char_lm",
}
_FEATURES_OF_FORMAT_2 = [
    "edit_belief",
    "edit_probability",
    "belief",
    "frequency_ratio",
    "channel",
    "direct",
    "channel_below_best",
    "direct_below_best",
    "second_channel",
    "second_direct",
    "second_channel_below_best",
    "second_direct_below_best",
    "unigram_below_best",
    "above_spelling",
    "itself",
    "distance",
    "relative_distance",
    "length",
    "growth",
    "expands",
    "same_start",
    "same_end",
    "unigram",
    "own_unigram",
    "known",
    "in_text",
    "in_lists",
    "in_wordfreq",
    "has_text",
    "has_lists",
    "unknown_share",
    "spelling",
    "spelling_gain",
    "worst_letter",
    "compound",
    "unknown_ending",
    "separators",
    "count",
    "evidence",
    "weight_of_evidence",
    "context_share",
    "written_so",
    "used_for_others",
    "overused",
    "labelled",
    "labelled_so",
    "label_share",
    "label_of_others",
    "labels",
    "mostly_modern",
    "posterior",
    "probability",
    "context",
    "endings_left",
    "endings_right",
    "labels_left",
    "labels_right",
    "guesses_left",
    "guesses_right",
]


def _upgraded(old: Arrays) -> Arrays:
    """Return the arrays of a model of format 1 or 2 as format 3 has them."""
    prior = _parts({"channel.generator.prior": no_prior()})
    arrays = {name: array for part in prior for name, array in _listed(*part).items()}
    arrays["channel.generator.lexicon.char_lm.split"] = np.array(0.01)
    for path, array in old.items():
        names = path.split(".")
        is_current = names[0] == "capitals"
        arrays[path if is_current else ".".join(_RENAMED.get(x, x) for x in names)] = array
    for prefix, _, field in [path.rpartition(".") for path in arrays]:
        listed: Any
        if field == "keys" and f"{prefix}.counts" in arrays:
            listed = _ListedCounts.of(CountTable(*_fields(arrays, prefix, "keys", "counts")))
        elif field == "slots":
            listed = _listed_contexts(*_fields(arrays, prefix, *PitmanYorLM._fields))
        elif field == "outlook":
            listed = _listed_words(*_fields(arrays, prefix, "symbol", "first", "degree", field))
        else:
            continue
        arrays |= _flattened(prefix, listed)
    return arrays


def _fields(arrays: Arrays, prefix: str, *names: str) -> list[Any]:
    return [arrays.pop(f"{prefix}.{name}") for name in names]


def _listed_contexts(slots: Longs, entries: Ints, *smoothing: Any) -> ContextCounts:
    """Read for each context a row (number of outcomes, total), and then rows (outcome, count)."""
    keys, heads = slots[slots[:, 0] != 0].T
    rows, starts = _runs(heads + 1, entries[heads, 0])
    return ContextCounts(keys.copy(), starts, entries[rows, 0], entries[rows, 1], *smoothing)


def _listed_words(symbols: Bytes, first: Ints, degrees: Bytes, look_ahead: Floats) -> _ListedWords:
    """Order the nodes by depth. A leaf had the number of its word as its first child."""
    levels = [np.array([ROOT])]
    while len(levels[-1]):
        levels.append(_runs(first[levels[-1]], degrees[levels[-1]])[0])
    order, leaves = np.concatenate(levels), np.flatnonzero(symbols == BOUNDARY)[1:]
    weights = np.empty(len(leaves), np.float32)
    weights[first[leaves]] = look_ahead[leaves]
    return _ListedWords(symbols[order], degrees[order], weights)


def _runs(firsts: np.ndarray, lengths: np.ndarray) -> tuple[Longs, Longs]:
    bounds = np.c_[firsts, firsts + lengths].ravel().astype(np.int64)
    return gather_rows(bounds, 2 * np.arange(len(firsts)))
