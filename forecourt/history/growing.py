"""Columns that gain a few rows each day."""

import numpy as np

from forecourt.listings.arrays import Columns


class GrowingColumns:
    """Arrays that keep spare room as a list does, so that appending does not copy the old rows."""

    def __init__(self, columns: Columns) -> None:
        self.count = self._room = len(next(iter(columns.values())))
        self._buffers = dict(columns)
        self.columns = dict(columns)

    def append(self, more: Columns) -> None:
        """Add rows. A column that only one side has is filled with unknowns on the other."""
        end = self.count + len(next(iter(more.values())))
        if end > self._room:
            self._room = end + end // 4
        types = {name: column.dtype for name, column in (more | self._buffers).items()}
        for name, kind in types.items():
            if len(self._buffers.get(name, ())) < self._room:
                self._buffers[name] = np.empty(self._room, kind)
                self._buffers[name][: self.count] = self.columns.get(name)
            self._buffers[name][self.count : end] = more.get(name)
        self.count = end
        self.columns = {name: buffer[:end] for name, buffer in self._buffers.items()}
