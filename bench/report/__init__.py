"""Turns bench.json into tables and a chart."""
