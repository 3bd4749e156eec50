"""Baseline runs that another reader read, and that have no text to be read again."""

from dataclasses import replace

import numpy as np

from driftmap_auditor.compare.statistics.baseline_state import BaselineState
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.read.versions import ReaderLabel


def leave_out_unread_cells(state: BaselineState, design: Design, reader: ReaderLabel) -> None:
    """Empties each cell in which such a run has an unreadable reply.

    Today's reader might have read it, and a better reader is no change in the bot. The whole cell
    goes, since the replies that were read are a biased part of it.
    """
    # Runs since the baseline are not read again, so those of another reader are no evidence.
    state.later = [run for run in state.later if run.reader == reader]
    older = {run: pair for run, pair in state.runs.items() if pair[0].versions["reader"] != reader}
    if not older:
        return
    pooled = np.sum([counts for _, counts in older.values()], axis=0)
    unread = pooled[:, design.classes.index("unreadable")] > 0
    state.cells_left_out = int(unread.sum())
    for run, (versions, counts) in older.items():
        counts[unread] = 0
        if not state.cells_left_out:  # it read every reply, so it is not the cause of a change
            state.runs[run] = (
                replace(versions, versions=versions.versions | {"reader": reader}),
                counts,
            )
