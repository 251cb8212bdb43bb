"""How far a graph has moved since its model was trained."""

from approxsparql.records import record

# Twice the change after which training was measured to gain under half a point of MRR.
NOTABLE_SHARE = 0.1


@record
class Drift:
    trained_on: int  # facts, which are links and categories
    added: int = 0
    removed: int = 0
    new_entities: int = 0
    deleted_entities: int = 0
    unusable: int = 0  # triples with a predicate or a category that the model does not know

    @property
    def share(self) -> float:
        return (self.added + self.removed + self.unusable) / self.trained_on

    @property
    def notices(self) -> tuple[str, ...]:
        if self.share < NOTABLE_SHARE:
            return ()
        advice = "run `approxsparql train --continue` for better guesses"
        return (f"the graph has changed by {self.share:.0%} since training: {advice}",)

    def __str__(self) -> str:
        counts = {
            "facts added": self.added,
            "facts removed": self.removed,
            "new entities": self.new_entities,
            "deleted entities": self.deleted_entities,
            "triples with a new predicate or category, which guesses ignore": self.unusable,
        }
        listed = "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
        return f"{self.share:.1%} since training ({listed})" if listed else ""
