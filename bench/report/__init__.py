"""Turns bench.json into tables, verdicts on the targets and a chart."""
