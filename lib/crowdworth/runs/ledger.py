"""The ledger's Parquet files: every question, prediction and fitted state of one repetition."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from crowdworth.study.experiment import Sample, Trial

MANIFEST = "manifest.json"
FORMAT = "crowdworth-ledger"
VERSION = 1
METHODS = [
    "prior",
    "individual",
    "arithmetic_mean",
    "independent",
    "scalar",
    "exchangeable_formula",
    "inferred_groups",
    "oracle",
]
GATE_COLUMNS = ["condition", "method", "against", "upper", "below", "passed"]
_LABEL = pa.dictionary(pa.int32(), pa.string())
ROWS = pa.schema(
    {
        "condition": _LABEL,
        "repetition": pa.int32(),
        "split": _LABEL,
        "stream_seed": _LABEL,
        "stream_split": _LABEL,
        "question": pa.int32(),
        "outcome": pa.int8(),
        "forecasts": pa.list_(pa.float64()),
        **{method: pa.float64() for method in METHODS},
    }
)
FITS = pa.schema(
    {
        "condition": pa.string(),
        "repetition": pa.int32(),
        "beta": pa.float64(),
        "threshold": pa.float64(),
        "correlations": pa.list_(pa.float64()),
        "groups": pa.list_(pa.int32()),
        "overlap": pa.float64(),
        "weights": pa.list_(pa.float64()),
        "alpha": pa.float64(),
    }
)


def part_name(repetition: int) -> str:
    return f"repetition-{repetition:04d}.parquet"


def rows_writer(path: Path) -> pq.ParquetWriter:
    # Random doubles do not compress, so only the repetitive columns pay for an encoding.
    labels = ["condition", "repetition", "split", "stream_seed", "stream_split"]
    return pq.ParquetWriter(
        path,
        ROWS,
        compression="none",
        write_batch_size=65_536,
        use_dictionary=[*labels, "outcome", "prior"],
        column_encoding={"question": "DELTA_BINARY_PACKED"},
        write_statistics=["condition", "repetition"],
        store_schema=False,
    )


def rows_table(trial: Trial) -> pa.Table:
    """The training rows, then the test rows with their predictions."""
    splits = [_rows(trial, "train", trial.train, {}), _rows(trial, "test", trial.test, trial.predictions)]
    return pa.Table.from_batches(splits).unify_dictionaries()


def _rows(trial: Trial, split: str, sample: Sample, predictions: dict[str, np.ndarray]) -> pa.RecordBatch:
    count, size = sample.forecasts.shape
    zeros = np.zeros(count, np.int32)

    def label(text: str) -> pa.Array:
        return pa.DictionaryArray.from_arrays(zeros, [text], safe=False)

    columns = [
        label(trial.condition),
        zeros + trial.repetition,
        label(split),
        label(str(sample.stream.seed)),
        label(sample.stream.split),
        np.arange(count, dtype=np.int32),
        sample.outcomes,
        pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * size, sample.forecasts.ravel()),
        *(predictions[m] if m in predictions else pa.nulls(count, pa.float64()) for m in METHODS),
    ]
    return pa.record_batch(columns, schema=ROWS)


def fit_table(trial: Trial) -> pa.Table:
    """One row: the fitted state of both learners, with nulls for groups before stage 3."""
    state = {"condition": trial.condition, "repetition": trial.repetition, "beta": trial.discount}
    if (fit := trial.groups) is not None:
        state |= {
            "threshold": fit.threshold,
            "correlations": fit.correlations.ravel(),
            "groups": fit.groups.tolist(),
            "overlap": fit.overlap,
            "weights": fit.weights,
            "alpha": fit.multiplier,
        }
    return pa.Table.from_pylist([state], schema=FITS)
