"""The sections of recourse.toml, one module each."""
