"""Array types for fitted state: plain NumPy arrays that know how to pass through JSON."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat, GetPydanticSchema
from pydantic_core import core_schema


def _as_list_of(item: Any, dtype: type) -> GetPydanticSchema:
    return GetPydanticSchema(
        lambda _, handler: core_schema.no_info_after_validator_function(
            lambda values: np.array(values, dtype),
            handler.generate_schema(list[item]),
            serialization=core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist),
        )
    )


Floats = Annotated[np.ndarray, _as_list_of(FiniteFloat, float)]
Indices = Annotated[np.ndarray, _as_list_of(Annotated[int, Field(ge=0, lt=2**31)], int)]
