"""A study's progress bar."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")


def counted(items: Iterable[_Item], title: str) -> Iterable[_Item]:
    """It shows only on a terminal, and only once a loop has taken a while."""
    return tqdm(items, title, disable=None, leave=False, delay=2)
