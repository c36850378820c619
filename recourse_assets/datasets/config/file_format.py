"""Settings that say how to read a file that could be read in two ways."""

from recourse_assets.datasets.config.base import Section


class FileFormat(Section):
    """`[datasets.NAME.format]`"""
