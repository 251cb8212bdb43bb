"""What a model learned, and what it left out."""

from collections import Counter
from dataclasses import field

from approxsparql.model.vocabulary import local_name
from approxsparql.records import record

ROUGH_SCORES = (
    "the graph is too small to calibrate on, so the scores are rough: "
    "trust their order more than their size"
)
MOST_NAMED = 6
DEFAULT_GRAPH = "default"


@record
class TrainingReport:
    revision: int  # of the graph that was read
    entities: int
    # The number of triples of each predicate, by its short name.
    links: dict[str, int]
    categories: dict[str, int]
    plain_values: dict[str, int]
    held_out: int  # facts that the scores were calibrated on; none if the graph is too small
    missing_rate: float
    seed: int
    device: str
    seconds: float
    remarks: list[str]
    # Those that were read: bare IRIs, or "default". Before format 3 there was no choice.
    graphs: list[str] = field(default_factory=lambda: [DEFAULT_GRAPH])
    changed_share: float = 0.0  # of the graph, between the last full training and this one
    ignored_predicates: int = 0

    @property
    def rough(self) -> bool:
        return not self.held_out

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.remarks, *[ROUGH_SCORES] * self.rough)

    def __str__(self) -> str:
        scores = (
            "rough"
            if self.rough
            else f"calibrated on {self.held_out:,} held-out facts, "
            f"supposing that {self.missing_rate:.0%} of the true facts are missing"
        )
        continued = f", continued over changes of {self.changed_share:.1%} in all"
        ignored = f"the {self.ignored_predicates:,} rarest predicates, which match only exactly"
        rows = {
            "Graphs": "" if self.graphs == [DEFAULT_GRAPH] else ", ".join(self.graphs),
            "Entities": f"{self.entities:,}",
            "Links": _listing(self.links),
            "Categories": _listing(self.categories),
            "Left out": _listing(self.plain_values, "plain values, which match only exactly"),
            "Ignored": ignored * bool(self.ignored_predicates),
            "Scores": scores,
            "Training": f"{self.seconds:.1f} s on {self.device}, seed {self.seed}"
            + continued * bool(self.changed_share),
        }
        return "\n".join(f"{name:<11} {text}" for name, text in rows.items() if text)


def _listing(counts: dict[str, int], what: str = "facts") -> str:
    if not counts:
        return ""
    names = sorted(counts, key=lambda name: (-counts[name], name))
    more = f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
    return f"{sum(counts.values()):,} {what}: {', '.join(names[:MOST_NAMED])}{more}"


def by_short_name(counts: dict[str, int]) -> dict[str, int]:
    """Key predicates by their local names, where no two share one."""
    names = {predicate: local_name(predicate[1:-1]) for predicate in counts}
    uses = Counter(names.values())
    return {name if uses[name] == 1 else p: counts[p] for p, name in names.items()}
