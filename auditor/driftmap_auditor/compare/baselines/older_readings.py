"""Baseline runs that another reader read, and that have no text to be read again."""

import numpy as np

from driftmap_auditor.compare.statistics.baseline_state import BaselineState
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.read.versions import ReaderLabel


def leave_out_unread_cells(state: BaselineState, design: Design, reader: ReaderLabel) -> None:
    """Empties each cell in which such a run has an unreadable reply.

    Today's reader might have read it, and a better reader is no change in the bot. The whole cell
    goes, since the replies that were read are a biased part of it.
    """
    older = [c for versions, c in state.runs.values() if versions.versions["reader"] != reader]
    if not older:
        return
    unread = np.sum(older, axis=0)[:, design.classes.index("unreadable")] > 0
    for counts in older:
        counts[unread] = 0
    state.cells_left_out = int(unread.sum())
