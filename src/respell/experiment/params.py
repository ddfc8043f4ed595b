"""Read `params.yaml`, naming the line of any mistake in its syntax."""

import io
from typing import Any

import yaml

from respell.errors import RespellError
from respell.experiment.config import PARAMS_FILE
from respell.files import read_text


class _Loader(yaml.SafeLoader):
    """Refuses a key that is given twice, where PyYAML would silently keep the second."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise RespellError(
                    f"{key.value} is set twice",
                    path=PARAMS_FILE,
                    line=key.start_mark.line + 1,
                    fix="Remove one of them.",
                )
        return node


def read_params() -> dict[str, Any]:
    """Return the studies' settings, not yet validated."""
    stream = io.StringIO("".join(read_text(PARAMS_FILE)))
    stream.name = PARAMS_FILE
    try:
        params = yaml.load(stream, _Loader)
    except yaml.YAMLError as error:
        raise RespellError(f"this is not valid YAML: {error}", path=PARAMS_FILE) from None
    if not isinstance(params, dict):
        raise RespellError("there is no study in it", path=PARAMS_FILE, fix="See docs/params.md.")
    return params
