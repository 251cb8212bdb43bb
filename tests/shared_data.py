"""Finds the third-party test data, which lies in `shared/` beside the repository."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared_path(*parts: str) -> Path:
    """The path of a file or folder there. Without it the test skips, or in CI fails."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        reason = f"needs {path}, which is not part of the repository"
        if os.environ.get("CI") == "true":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason, allow_module_level=True)
    return path
