"""One module for each operation. gen/operations.py says what it provides."""
