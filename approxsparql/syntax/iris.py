"""The IRIs of RDF and XSD that have a meaning here."""

from pyoxigraph import NamedNode

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_XSD = "http://www.w3.org/2001/XMLSchema#"

RDF_FIRST = NamedNode(_RDF + "first")
RDF_JSON = NamedNode(_RDF + "JSON")
RDF_NIL = NamedNode(_RDF + "nil")
RDF_REIFIES = NamedNode(_RDF + "reifies")
RDF_REST = NamedNode(_RDF + "rest")
RDF_TYPE = NamedNode(_RDF + "type")

XSD_BOOLEAN = NamedNode(_XSD + "boolean")
XSD_DATE = NamedNode(_XSD + "date")
XSD_DATE_TIME = NamedNode(_XSD + "dateTime")
XSD_DECIMAL = NamedNode(_XSD + "decimal")
XSD_DOUBLE = NamedNode(_XSD + "double")
XSD_FLOAT = NamedNode(_XSD + "float")
XSD_INTEGER = NamedNode(_XSD + "integer")
XSD_STRING = NamedNode(_XSD + "string")
