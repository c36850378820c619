"""The one place that reads tables, people files and pair files."""
