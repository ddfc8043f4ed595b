import numpy as np
import pytest

from respell.errors import RespellError
from respell.modern.archive import load_archive, save_archive


@pytest.fixture
def path(tmp_path):
    save_archive(tmp_path / "file", "toy 2", {"words": ["ſ\n"]}, {"values": np.arange(3)})
    return tmp_path / "file"


def test_an_archive_reads_back(path):
    header, arrays = load_archive(path, "toy 2")
    assert header == {"words": ["ſ\n"]}
    assert {name: array.tolist() for name, array in arrays.items()} == {"values": [0, 1, 2]}


def test_another_version_is_refused(path):
    with pytest.raises(RespellError, match="'toy 2', not 'toy 1'"):
        load_archive(path, "toy 1")


@pytest.mark.parametrize("kept", [0, 200])
def test_a_truncated_file_is_refused(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(RespellError, match="damaged"):
        load_archive(path, "toy 2")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(RespellError, match="absent: cannot read it"):
        load_archive(tmp_path / "absent", "toy 2")
