"""Files and queries from a web server that the test runs on loopback."""

import gzip

import pytest
from web import site_with

import approxsparql
from approxsparql.errors import DataError
from approxsparql.frontends.data_cache import open_cached
from approxsparql.frontends.query_file import QueryFile

LINE = b"<#a> <urn:p> <urn:o> .\n"
PAGES = {
    "/a%20dump.TTL.gz?v=1": (200, {}, gzip.compress(LINE)),
    "/vocabulary": (303, {"Location": "/negotiated"}, b""),
    "/negotiated": (200, {"Content-Type": "text/turtle; charset=utf-8"}, LINE),
    "/latest?a[]=1": (302, {"Location": "/a%20dump.TTL.gz?v=1"}, b""),
    "/100%.ttl": (200, {"Content-Encoding": "gzip"}, gzip.compress(LINE)),
    "/page": (200, {"Content-Type": "text/html"}, b"<html>"),
    "/cut.ttl": (200, {"Content-Length": "1000"}, LINE),
    "/query.rq.gz": (200, {}, gzip.compress(b"\xef\xbb\xbfASK\r\n{}")),
}


@pytest.fixture(scope="module")
def site():
    with site_with(PAGES) as address:
        yield address


@pytest.mark.parametrize(
    ("path", "base"),
    [
        ("/a dump.TTL.gz?v=1", "/a%20dump.TTL.gz?v=1"),
        ("/vocabulary", "/negotiated"),
        ("/latest?a[]=1", "/a%20dump.TTL.gz?v=1"),
        ("/100%.ttl", "/100%25.ttl"),
    ],
)
def test_the_name_or_the_media_type_gives_the_format(site, path, base, tmp_path, monkeypatch):
    monkeypatch.setenv("APPROXSPARQL_CACHE", str(tmp_path))
    ((subject,),) = open_cached([site + path], trained=False).query("SELECT ?s { ?s ?p ?o }")
    assert subject.value == f"{site}{base}#a"


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/gone.ttl", "404 Not Found"),
        ("/page", "can't tell the format"),
        ("/cut.ttl", "ended early"),
    ],
)
def test_a_failed_download_adds_nothing(site, path, message):
    database = approxsparql.open()
    with pytest.raises(DataError, match=f"{path}.*{message}"):
        database.load(site + "/vocabulary", site + path)
    assert database.info().triples == 0


def test_a_query(site):
    assert QueryFile.read(site + "/query.rq.gz").text == "ASK\n{}"
