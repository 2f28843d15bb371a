"""Reading arrays and lines from files."""
