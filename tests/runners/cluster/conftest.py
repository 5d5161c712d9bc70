from contextlib import closing

import pytest
from rig import Rig


@pytest.fixture
def rig():
    with closing(Rig()) as rig:
        yield rig
