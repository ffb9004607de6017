"""What each rule says of itself, and the page of all rules: `eqopt rules list --markdown`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from eqopt.egraph.language.laws import AnyRule, Edit, NormalForm
from eqopt.egraph.language.one_way import runs_both_ways, way


def describe(rule: AnyRule) -> dict[str, str]:
    if isinstance(rule, NormalForm):
        statement = f"a normal form over {', '.join(op.name for op in rule.ops)}"
    elif isinstance(rule, Edit):
        statement = f"an edit in place of {', '.join(rule.names)}"
    else:
        statement = "; ".join(map(str, rule.laws))
    phrase, more = way(rule)
    is_one_way = not runs_both_ways(phrase)
    return {
        "pack": rule.pack,
        "family": rule.family,
        "verb": rule.verb,
        "directions": "forward" if is_one_way else phrase,
        **({"one_way": f"{phrase}: {more}" if more else phrase} if is_one_way else {}),
        "statement": statement,
        "reason": " ".join(rule.reason.split()),
    }


def markdown(rules: Sequence[AnyRule]) -> str:
    lines = [
        "# Rules",
        "",
        "Generated from the rules by `eqopt rules list --markdown > docs/rules.md`.",
        "[The rule language](rule-language.md) explains the notation. A rule runs `forward`, in",
        "`both` directions, or only `joins` two terms that exist.",
    ]
    by_family = attrgetter("family")
    for family, members in groupby(sorted(rules, key=by_family), by_family):
        lines += ["", f"## {family}", ""]
        for rule in members:
            about = describe(rule)
            pack = "" if rule.pack == "default" else f", pack `{rule.pack}`"
            lines += [
                f"- **{rule.name}** ({about['directions']}{pack}). {about['reason']}",
                f"  `{about['statement']}`",
            ]
    return "\n".join(lines) + "\n"
