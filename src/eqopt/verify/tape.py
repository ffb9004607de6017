"""Random choices that can be replayed with a few of them changed."""

from __future__ import annotations

from collections.abc import Hashable
from random import Random

Tracks = dict[Hashable, list[float]]
"""The numbers drawn for each part of an instance."""


class Tape(Random):
    """Replays `tracks`, and records fresh numbers where they run out.

    Each part of an instance has its own track, so changing one part leaves the others alone.
    """

    def __init__(self, source: Random) -> None:
        super().__init__(0)
        self._source = source
        self.load({})

    def load(self, tracks: Tracks) -> None:
        self._recorded = tracks
        self.tracks: Tracks = {}
        self.turn_to(None)

    def turn_to(self, part: Hashable) -> Tape:
        self._played = self.tracks.setdefault(part, [])
        self._ahead = self._recorded.get(part, ())
        return self

    def random(self) -> float:
        at = len(self._played)
        number = self._ahead[at] if at < len(self._ahead) else self._source.random()
        self._played.append(number)
        return number

    def _randbelow(self, bound: int) -> int:
        return int(self.random() * bound)

    def getrandbits(self, count: int) -> int:
        return Random(self.random()).getrandbits(count)


def mutated(tracks: Tracks, rng: Random) -> Tracks:
    """A copy in which one or two numbers, or whole tracks, are drawn anew."""
    copy = dict(tracks)
    parts = [part for part, track in tracks.items() if track]
    for part in rng.sample(parts, min(len(parts), rng.choice((1, 1, 2, 3)))):
        track = copy[part] = list(copy[part])
        if rng.random() < 0.6:
            track.clear()
        else:
            track[rng.randrange(len(track))] = rng.random()
    return copy
