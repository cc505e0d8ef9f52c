import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public test sets; tests that need it are skipped without it."""
    folder = os.environ.get("EIGENVOTE_DATA")
    if not folder:
        pytest.skip("EIGENVOTE_DATA does not name the public test sets")
    return Path(folder)
