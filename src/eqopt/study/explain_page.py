"""The page that `explain --html` writes."""

from __future__ import annotations

from typing import Any

from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.revision import Revision
from eqopt.pipeline import Progress
from eqopt.study.drawing import Picture
from eqopt.study.explain import Change, Explainer
from eqopt.study.pages import page

_LONGEST_LINE = 400  # a weight fills megabytes


def explain_page(
    name: str, explainer: Explainer, picture: Picture, progress: Progress, texts: tuple[str, str]
) -> str:
    changes = sorted(explainer.changes, key=lambda change: change.saving, reverse=True)
    cause: dict[Node, int] = {}
    for number, change in enumerate(changes):
        for node in change.nodes:
            cause.setdefault(node, number)
    diffs = [(r.unit.name, _diff(explainer, r, cause)) for r in explainer.revisions]
    trace = explainer.tracer.trace if explainer.tracer else []
    data = {
        "costs": [progress.cost_before._asdict(), progress.cost_after._asdict()],
        "stopReason": progress.stop_reason,
        "texts": [*map(_abridged, texts)],
        "changes": [_described(change, picture) for change in changes],
        "edits": explainer.edits,
        "diffs": [
            (title, lines) for title, lines in diffs if any(sign != " " for sign, *_ in lines)
        ],
        "trace": [vars(step) | {"best_cost": step.best_cost._asdict()} for step in trace],
        "egraph": picture.serialised(),
    }
    return page(f"eqopt on {name}", "explain.js", data)


def _described(change: Change, picture: Picture) -> dict[str, Any]:
    plain = {k: v for k, v in vars(change).items() if k not in ("nodes", "terms", "saving")}
    classes = list(dict.fromkeys(map(picture.class_name, change.terms)))
    return plain | {"saving": change.saving._asdict(), "classes": classes}


def _diff(
    explainer: Explainer, revision: Revision, cause: dict[Node, int]
) -> list[tuple[str, str, int | None]]:
    """Lines with a sign and the change behind them. A value keeps its name, so few lines differ."""
    before = explainer.first_lines[revision]
    after = {node: explainer.line(node) for node in revision.nodes() if node.op is not LEAF}
    for node in [node for node in revision.heirs if node in cause]:
        if (heir := revision.current(node)) not in before:
            cause.setdefault(heir, cause[node])
    for node in [node for node in reversed(after) if node not in before]:
        for user in revision.users(node):  # a new op belongs to the change that needs it
            if user in cause:
                cause.setdefault(node, cause[user])
    anchors = {node: anchor for anchor, node in enumerate(revision.unit.definitions)}
    lines = [(anchors[n], "-", text, n) for n, text in before.items() if after.get(n) != text]
    lines += [
        (revision.anchors[n], " " if before.get(n) == text else "+", text, n)
        for n, text in after.items()
    ]
    lines.sort(key=lambda line: line[0])
    return [(sign, _abridged(text), cause.get(node)) for _, sign, text, node in lines]


def _abridged(text: str) -> str:
    lines = text.splitlines()
    return "\n".join(s if len(s) <= _LONGEST_LINE else f"{s[:160]} ... {s[-120:]}" for s in lines)
