"""Checks that no two samples come from one stream, unless the protocol says that they do."""

from .declaration import Design
from .findings import Checker
from .questions import SPLITS, Stream, stream_of


def claim_streams(check: Checker, design: Design, folder: str, owners: dict[Stream, str]) -> None:
    """Add a phase's streams to `owners`. Each row's stored address is compared with these elsewhere."""
    # Before stage 3, the cells of a phase share their streams.
    for cell in design.conditions if design.stage == 3 else design.conditions[:1]:
        for repetition in range(design.repetitions):
            for split in SPLITS:
                stream = stream_of(design, cell, repetition, split)
                if stream in owners:
                    where = check.at(cell=cell.name, repetition=repetition, split=split)
                    where.fail(f"{folder} shares this random stream with {owners[stream]}")
                    return
                owners[stream] = folder
                check.findings.counts["streams"] += 1
