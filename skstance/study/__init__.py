"""Getting people's labels for a sample of posts, and recording the method."""

from skstance.study._agreement import coder_agreement
from skstance.study._description import describe
from skstance.study._reading import DisagreementError, read_sheets
from skstance.study._sample import draw_sample
from skstance.study._writing import write_sheet

__all__ = [
    "DisagreementError",
    "coder_agreement",
    "describe",
    "draw_sample",
    "read_sheets",
    "write_sheet",
]
