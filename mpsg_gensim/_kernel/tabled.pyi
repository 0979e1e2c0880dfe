from typing import Any

from .encoder import UseEncoder

SPARE_ROWS: int

class TabledEncoder(UseEncoder):
    def __init__(self, *arguments: Any) -> None: ...
