import re

from graphs import PREFIX

QUERY = (
    f"{PREFIX} SELECT ?p {{ ?p :relatedTo :ML APPROX {{ :Alice :worksOn ?p . ?who :worksOn ?p }} }}"
)


def test_it_names_every_step(projects):
    plan = projects.explain(QUERY)
    for step in ("Constrain", "?p :relatedTo :ML", "Retrieve", "MPQE", "Verify", "Merge"):
        assert step in plan
    assert "?p: a scan" in plan
    assert "?who: the HNSW index" in plan
    assert " ms" not in plan
    assert "ComplEx" not in projects.explain(QUERY.replace("APPROX", "APPROX METHOD MPQE"))


def test_it_tells_exact_parts_from_guessed_ones(recipes):
    pattern = "?d food:uses [] ; food:name ?n OPTIONAL { ?d food:variant ?v }"
    plan = recipes.explain(f"{PREFIX} ASK {{ ?d ?p ?o MINUS {{ APPROX {{ {pattern} }} }} }}")
    assert "in MINUS: TOP 1 for each ?d, MIN 0.5" in plan
    assert re.search(r"\?d food:uses _:\w+  \(guessed\)", plan)
    assert "?d food:name ?n  (exact)" in plan
    assert "OPTIONAL { ?d food:variant ?v }  (exact)" in plan


def test_analyze_counts_the_rows_of_each_step(projects):
    plan = projects.explain(QUERY, analyze=True)
    counts = re.findall(r"= ([a-z ]+): (\d+), in [\d.,]+ ms", plan)
    assert {what: int(count) for what, count in counts if what != "candidates"} == {
        "exact rows": 1,
        "likely rows": 2,
        "kept": 2,
        "rows": 3 + 2,
    }
