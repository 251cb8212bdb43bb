"""Runs the command line from a checkout: `python cli.py query file.rq`."""

from approxsparql.frontends.cli import main

if __name__ == "__main__":
    main()
