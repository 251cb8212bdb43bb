"""The interactive prompt, for `approxsparql repl`."""
