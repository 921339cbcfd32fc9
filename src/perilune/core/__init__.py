"""The mission contract, the batch driver, random streams, settings and errors."""
