"""Self-contained HTML pages. Data goes in as JSON, and the scripts only ever set it as text."""

from __future__ import annotations

import html
import json
from importlib.resources import files
from typing import Any


def page(title: str, script: str, data: Any) -> str:
    """`script` names a file beside this one, which finds the data in `DATA`."""
    folder = files("eqopt.study")
    style, shared, own = (
        (folder / name).read_text("utf-8") for name in ("page.css", "page.js", script)
    )
    embedded = json.dumps(data).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(title)}</title>
<style>{style}</style>
</head>
<body>
<h1>{html.escape(title)}</h1>
<script type="application/json" id="data">{embedded}</script>
<script>{shared}{own}</script>
</body>
</html>
"""
