"""The shape in which labelled data sets are returned."""

import pandas as pd
from sklearn.utils import Bunch

type Dataset = Bunch | tuple[pd.DataFrame, pd.Series]


def as_dataset(frame: pd.DataFrame, description: str, return_X_y: bool) -> Dataset:
    X, y = frame[["text", "topic"]].copy(), frame["stance"].copy()
    return (X, y) if return_X_y else Bunch(data=X, target=y, frame=frame, DESCR=description)
