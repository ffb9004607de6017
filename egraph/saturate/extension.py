"""egglog's extension module alone: the package around it takes ten times as long to import."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import shutil
import sys
import tempfile
from functools import cache
from typing import Any

_NAME = "egglog.bindings"


def bindings() -> Any:
    module, owner = _first()
    # Before version 14, egglog waits for a pool thread whenever it frees an e-graph.
    if owner != os.getpid() and not hasattr(module.EGraph, "set_num_threads"):
        return _copy(module.__file__, os.getpid())
    return module


@cache
def _first() -> tuple[Any, int]:
    os.environ.setdefault("RAYON_NUM_THREADS", "1")  # more would make runs differ
    package = None if "egglog" in sys.modules else importlib.util.find_spec("egglog")
    spec = package and importlib.machinery.PathFinder.find_spec(
        _NAME, package.submodule_search_locations
    )
    return _load(spec) if spec else importlib.import_module(_NAME), os.getpid()


@cache
def _copy(path: str, process: int) -> Any:
    """A fork loses that thread, and only a second copy of the library starts another."""
    with tempfile.TemporaryDirectory(prefix="eqopt-") as folder:
        return _load(importlib.util.spec_from_file_location(_NAME, shutil.copy(path, folder)))


def _load(spec: Any) -> Any:
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
