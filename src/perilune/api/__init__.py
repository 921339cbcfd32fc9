"""The public functions. Each imports what it needs when called, so that start-up stays quick."""
