from approxsparql.syntax.loader import load_parser


def knows_the_grammar(parser):
    return parser.get_terminal("APPROX").pattern.value == "APPROX"


def test_the_cache_is_written_once_and_then_read(tmp_path):
    load_parser("query", tmp_path)
    (cache,) = tmp_path.iterdir()
    written = cache.stat().st_mtime_ns
    assert knows_the_grammar(load_parser("query", tmp_path))
    assert cache.stat().st_mtime_ns == written


def test_a_damaged_cache_is_replaced(tmp_path):
    load_parser("query", tmp_path)
    (cache,) = tmp_path.iterdir()
    cache.write_bytes(cache.read_bytes()[:1000])
    assert knows_the_grammar(load_parser("query", tmp_path))
    assert cache.stat().st_size > 1000


def test_a_cache_folder_that_cannot_be_made_is_no_obstacle(tmp_path):
    (tmp_path / "file").touch()
    assert knows_the_grammar(load_parser("query", tmp_path / "file" / "cache"))
