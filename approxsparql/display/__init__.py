"""Results as people read them: on a terminal, in a notebook and as a data frame."""
