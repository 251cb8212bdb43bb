"""`python -m approxsparql` is the `approxsparql` command."""

from approxsparql.frontends.cli import main

if __name__ == "__main__":
    main()
