"""Count all that speaks for a fact, beside the predictor and the path rules."""

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.evidence import Evidence
from approxsparql.model.predictor import Predictor
from approxsparql.model.rules import PathRules
from approxsparql.training.associations import collect_associations
from approxsparql.training.constant_rules import mine_constant_rules
from approxsparql.training.survey import Survey
from approxsparql.training.traits import collect_traits


def collect_evidence(
    graph: Adjacency, survey: Survey, predictor: Predictor, rules: PathRules
) -> Evidence:
    return Evidence(
        graph,
        collect_traits(graph, survey),
        predictor,
        rules,
        mine_constant_rules(graph),
        collect_associations(graph),
    )
