"""A thread or its failure report, as a document to share."""

from typing import Literal

Format = Literal["md", "html", "json"]
