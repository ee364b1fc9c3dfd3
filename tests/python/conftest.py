import os
import random
import zlib
from pathlib import Path

import pyarrow as pa
import pytest

import steppe

pytest.register_assert_rewrite("digests", "grouping", "oracle", "stubs")

SHARED = Path(__file__).resolve().parents[3] / "shared"
ARROW_FILES = Path(os.environ.get("STEPPE_ARROW_FILES", SHARED / "arrow-files"))

# The first device of each back end.
BACK_ENDS = [name for name in steppe.devices() if name == "cpu" or name.endswith(":0")]


@pytest.fixture(params=BACK_ENDS)
def device(request):
    return request.param


@pytest.fixture
def rng(request):
    """Each test has its own inputs. Another STEPPE_TEST_SEED gives it others."""
    name = request.node.name + os.environ.get("STEPPE_TEST_SEED", "")
    return random.Random(zlib.crc32(name.encode()))


@pytest.fixture(params=sorted(ARROW_FILES.glob("*.arrow_file")), ids=lambda path: path.stem)
def arrow_file(request):
    """Each of Arrow's integration files as a table. Its tests skip where there are none."""
    with pa.ipc.open_file(request.param) as reader:
        return reader.read_all()
