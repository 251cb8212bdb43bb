"""Where the neighbours seem to have decided which rows survive, and have not."""

from graphs import PREFIX, rows


def likely(found):
    return [row for row in found if row[-1] < 1]


def test_a_groups_rows_do_not_depend_on_the_top_of_a_later_one(firm):
    query = """SELECT ?p ?a {{
        APPROX TOP 1 SCORE ?a {{ :person0_0 :worksOn ?p }}
        APPROX TOP {} SCORE ?b {{ :person9_0 :worksOn ?p }} }}"""
    first, *others = ({row[:2] for row in rows(firm, query.format(top))} for top in ("ALL", 9, 99))
    assert likely(first) and all(found == first for found in others)


def test_each_key_of_a_neighbour_gets_its_row_where_a_union_leaves_an_answer_unbound(firm):
    query = """SELECT ?k ?p ?l {
        VALUES (?k ?p) { (1 :project1_0) (2 :project2_0) (3 :project3_0) }
        APPROX TOP 1 PER ?k { { :person0_0 :worksOn ?p } UNION { :person0_0 :speaks ?l } } }"""
    assert sorted(key for key, *_ in likely(rows(firm, query))) == ["1", "2", "3"]


def test_no_rows_are_said_to_be_left_out_where_a_neighbour_has_none(firm):
    query = "SELECT (COUNT(*) AS ?n) { ?q :about :team0 APPROX MIN 0 { :person0_0 :worksOn ?p } }"
    result = firm.query(PREFIX + query)
    assert result[0]["n"].value == "0" and not result.notices
