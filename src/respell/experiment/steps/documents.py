"""Steps that train on a user's own documents, and normalize them shard by shard."""

import json
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import respell
from respell.errors import RespellError
from respell.experiment.step import Step
from respell.experiment.steps.data import PrepareRawCorpus
from respell.files import atomic_write, uncompressed_name

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainOnDocuments(Step):
    """Train the package's default model, as `respell train` does."""

    method = "own_model"
    product_name = "model/model.json"
    language: str
    documents: str
    labels: str | None
    modern: str | None
    labelled: PrepareRawCorpus | None
    """The corpus's training and dev sets, if it has any."""
    state: str
    """A hash of the names, sizes and dates of all files under the three paths."""
    release: str

    def run(self) -> None:
        """Write the model. A bad document is passed over here, and reported by its shard."""
        official = self.labelled.folder if self.labelled else None
        model = respell.train(
            self.language,
            text=self.documents,
            labels=list(filter(None, [official and official / "train.tsv", self.labels])),
            dev=official and official / "dev.tsv",
            modern=self.modern or (),
            threads=1,
            on_error=self._pass_over_document,
        )
        model.save(self.product.parent)

    def _pass_over_document(self, error: RespellError) -> None:
        if not Path(error.path or "").is_relative_to(self.documents):
            raise error
        _log.info("passed over %s", error)


class Receipt(NamedTuple):
    """What became of a shard."""

    tokens: int
    errors: list[str]
    """The message of each document that could not be read."""


@dataclass(frozen=True)
class NormalizeShard(Step):
    """Normalize some documents, each into its own format."""

    method = "shard"
    model: TrainOnDocuments
    names: tuple[str, ...]
    """The documents' paths within `source`."""
    source: Path = field(compare=False)
    destination: Path = field(compare=False)

    @property
    def product(self) -> Path:
        """The receipt. It lies with the output, so that neither is there without the other."""
        return self.destination / ".shards" / f"{self.job}.json"

    def output(self, name: str) -> Path:
        """Return where a document's modern form goes."""
        return self.destination / Path(name).with_name(uncompressed_name(name).name)

    def run(self) -> None:
        """Write each document that can be read, and the receipt."""
        model = respell.load(self.model.product.parent, threads=1)
        tokens, errors = 0, []
        for name in self.names:
            done, document = [0], self.source / name
            try:
                model.normalize_file(document, self.output(name), progress=done.append)
            except RespellError as error:
                # An output that cannot be written is no fault of the document, and may pass.
                if error.path is None or Path(error.path) != document:
                    raise
                errors.append(str(error))
            else:
                tokens += done[-1]
        with atomic_write(self.product) as file:
            file.write(json.dumps(Receipt(tokens, errors)._asdict()))

    def load(self) -> Receipt:
        """Read the receipt."""
        return Receipt(**json.loads(self.product.read_bytes()))
