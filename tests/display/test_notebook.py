import gc
import pickle
from datetime import UTC, date, datetime
from html.parser import HTMLParser

import pandas
from graphs import ODD_LABEL, PREFIX, PROJECTS
from IPython.core.formatters import DisplayFormatter
from pyoxigraph import Literal

import approxsparql

GUESS = PREFIX + "SELECT ?p ?why { APPROX TOP 1 WHY ?why { :Alice :worksOn ?p } }"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.text = [], ""
        self.formats, _ = DisplayFormatter().format(result)
        self.feed(self.formats["text/html"])

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_a_result_shows_as_a_table_with_labels_reasons_and_notices(projects):
    page = Page(projects.query(GUESS))
    assert page.tags.count("tr") == 3
    for text in (page.text, page.formats["text/plain"]):
        assert ":Proj2 (Link prediction)" in text
        assert 'Alice works on "Link prediction"' in text
        assert "1 likely row" in text and "notice: " in text


def test_other_forms_and_long_results(projects):
    assert Page(projects.query("ASK {}")).text.strip() == "true"
    assert "5 triples" in Page(projects.query(PREFIX + "DESCRIBE :Ivan")).text
    page = Page(projects.query("SELECT * { ?a ?b ?c . ?d ?e ?f }"))
    assert page.tags.count("tr") == 101 and "the first 100 are shown" in page.text


def test_markup_in_a_label_stays_text():
    database = approxsparql.open()
    database.update(
        "INSERT { <urn:a> <urn:x/label> ?l } WHERE {}", bindings={"l": Literal(ODD_LABEL)}
    )
    page = Page(database.query("SELECT * { ?s ?p ?o }"))
    assert "b" not in page.tags
    assert page.text.count("<b>$x$</b>") == 2
    assert "\x1b" not in page.text + page.formats["text/plain"]


def test_a_result_outlives_its_database():
    database = approxsparql.open()
    database.load(PROJECTS)
    result = database.query(PREFIX + "SELECT ?p { :Alice :worksOn ?p }")
    assert pickle.loads(pickle.dumps(result)) == result
    database.close()
    assert ":Proj1" in Page(result).text
    del database
    gc.collect()
    assert ":Proj1" in Page(result).text


def test_a_frame_of_guesses(projects):
    result = projects.query(GUESS)
    frame = result.to_pandas()
    assert list(frame.columns) == ["p", "why", "score"]
    assert frame.p.tolist() == ["http://example.org/Proj1", "http://example.org/Proj2"]
    assert frame.score.tolist() == [1.0, float(result[1]["score"].value)]
    assert frame.why.isna().tolist() == [True, False]
    assert projects.query(GUESS + " LIMIT 0").to_pandas().score.dtype == float


def test_a_frame_has_plain_values(projects):
    query = """PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
    SELECT ?whole ?truth ?day ?moment ?other { VALUES (?whole ?truth ?day ?moment ?other) {
      (9007199254740993 true "2020-01-02"^^xsd:date "2020-01-02T03:00:00Z"^^xsd:dateTime 1.5)
      (UNDEF false UNDEF UNDEF "many"^^xsd:integer) } }"""
    frame = projects.query(query).to_pandas()
    moment = datetime(2020, 1, 2, 3, tzinfo=UTC)
    assert frame.iloc[0].tolist() == [2**53 + 1, True, date(2020, 1, 2), moment, 1.5]
    assert frame.whole[1] is pandas.NA and frame.other[1] == "many"
    triples = projects.query("CONSTRUCT { <urn:s> <urn:p> 'x'@en } {}").to_pandas()
    assert triples.to_dict("records") == [{"subject": "urn:s", "predicate": "urn:p", "object": "x"}]
