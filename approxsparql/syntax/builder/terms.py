"""Tokens to RDF terms, and the declarations that give names their meaning."""

from lark import Token, v_args
from pyoxigraph import BaseDirection, BlankNode, Literal, NamedNode, Variable

from approxsparql.syntax import iris
from approxsparql.syntax.builder.rules import Rules, Written, query_names
from approxsparql.syntax.diagnostics import Mistake, position_of
from approxsparql.syntax.escapes import iri_content, string_content
from approxsparql.syntax.limits import whole_number
from approxsparql.syntax.tree import Term, TripleTerm

_DIRECTIONS = {"": None, "ltr": BaseDirection.LTR, "rtl": BaseDirection.RTL}


def numeric_literal(text: str) -> Literal:
    if "e" in text or "E" in text:
        return Literal(text, datatype=iris.XSD_DOUBLE)
    return Literal(text, datatype=iris.XSD_DECIMAL if "." in text else iris.XSD_INTEGER)


@v_args(inline=True)
class TermRules(Rules):
    def base_declaration(self, iri: Token) -> None:
        query_names.get().base = self.iri(iri).value.value

    def prefix_declaration(self, name: Token, iri: Token) -> None:
        prefix, _, local = name.partition(":")
        if local:
            raise Mistake(f"a prefix ends at its colon: write '{prefix}:'", position_of(name))
        query_names.get().prefixes[prefix] = self.iri(iri).value.value

    def version_declaration(self, version: Token) -> None:
        """As in Oxigraph, the version restricts nothing."""
        if version.startswith(('"""', "'''")):
            raise Mistake('a version is a short string, such as "1.2"', position_of(version))

    def iri(self, token: Token) -> Written[NamedNode]:
        try:
            return Written(query_names.get().resolve(iri_content(token)), token)
        except ValueError as error:
            raise Mistake(str(error), position_of(token)) from None

    def prefixed_name(self, token: Token) -> Written[NamedNode]:
        try:
            return Written(query_names.get().expand(token), token)
        except ValueError as error:
            raise Mistake(str(error), position_of(token)) from None

    def rdf_type(self, token: Token) -> Written[NamedNode]:
        return Written(iris.RDF_TYPE, token)

    def nil(self, parenthesis: Token) -> Written[NamedNode]:
        return Written(iris.RDF_NIL, parenthesis)

    def variable(self, token: Token) -> Written[Variable]:
        try:
            return Written(Variable(token[1:]), token)
        except ValueError:
            raise Mistake(f"{token} is not a valid variable name", position_of(token)) from None

    def blank_node(self, token: Token) -> Written[BlankNode]:
        try:
            return Written(BlankNode(token[2:]), token)
        except ValueError:
            raise Mistake(f"{token} is not a valid blank node label", position_of(token)) from None

    def anonymous_node(self, bracket: Token) -> Written[BlankNode]:
        return Written(query_names.get().fresh_blank_node(), bracket)

    def triple_term(
        self,
        bracket: Token,
        subject: Written[Term],
        predicate: Written[NamedNode | Variable],
        object_: Written[Term],
    ) -> Written[TripleTerm]:
        return Written(TripleTerm(subject.value, predicate.value, object_.value), bracket)

    def string(self, token: Token) -> Written[Literal]:
        return Written(Literal(string_content(token)), token)

    def language_string(self, token: Token, tag: Token) -> Written[Literal]:
        language, _, written = tag[1:].partition("--")
        if written not in _DIRECTIONS:
            raise Mistake(f"a base direction is ltr or rtl, not {written}", position_of(tag))
        text, direction = string_content(token), _DIRECTIONS[written]
        try:
            return Written(Literal(text, language=language, direction=direction), token)
        except ValueError as error:
            raise Mistake(f"{tag} is not a valid language tag: {error}", position_of(tag)) from None

    def typed_literal(self, token: Token, datatype: Written[NamedNode]) -> Written[Literal]:
        return Written(Literal(string_content(token), datatype=datatype.value), token)

    def number(self, token: Token) -> Written[Literal]:
        return Written(numeric_literal(token), token)

    def boolean(self, token: Token) -> Written[Literal]:
        return Written(Literal(token.lower(), datatype=iris.XSD_BOOLEAN), token)

    def count(self, token: Token) -> int:
        try:
            return whole_number(token)
        except ValueError as error:
            raise Mistake(str(error), position_of(token)) from None
