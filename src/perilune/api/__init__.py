"""The public functions. Each imports what it needs when called, so that start-up stays quick.

The command line is made from their signatures, and its help from their docstrings: the first
paragraph, and the lines under `Args`. So what a parameter's annotation names must be imported.
"""
