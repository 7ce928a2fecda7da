"""From the UTF-16 units in which some programs count, to code points."""

import re
from bisect import bisect_left


class Utf16:
    def __init__(self, text: str) -> None:
        self._size = len(text)
        self._wide = [each.start() for each in re.finditer("[\U00010000-\U0010ffff]", text)]
        self._wide_in_units = [offset + before for before, offset in enumerate(self._wide)]

    def after(self, offset: int, units: int) -> int:
        """The offset that lies so many units after `offset`."""
        target = offset + bisect_left(self._wide, offset) + units
        return max(0, min(self._size, target - bisect_left(self._wide_in_units, target)))
