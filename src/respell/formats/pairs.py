"""Token pairs: `historical<TAB>modern` a line, and a blank line between sentences."""

from typing import NamedTuple


class Pair(NamedTuple):
    """A historical token and its modern form."""

    historical: str
    modern: str
