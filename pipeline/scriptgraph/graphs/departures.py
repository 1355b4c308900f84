"""How one video departs from a graph's plan."""

from itertools import combinations

from scriptgraph.core.records import Grounding
from scriptgraph.graphs.querying import Rules
from scriptgraph.graphs.relations import done_twice


def departures(video: Grounding, rules: Rules) -> dict[str, object]:
    """A step is skipped if it is not even inferred. Only heard steps can be swapped or repeated."""
    return {
        "skipped": rules.needed({mention.step for mention in video.mentions}),
        "swapped": [[b, a] for a, b in combinations(video.path, 2) if rules.usually[b, a]],
        "repeated": sorted(done_twice(video)),
    }
