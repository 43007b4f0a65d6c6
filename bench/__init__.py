"""The benchmark: C measures, and `bench.report` turns its JSON into tables and a chart."""
