"""Web pages of one file each, which work offline: a report on runs, and a replay."""
