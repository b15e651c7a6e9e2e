"""Read a config file, or say in one message what is wrong with it."""

import re
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from crowdworth.errors import InputError
from crowdworth.runs.config import Config

Model = TypeVar("Model", bound=BaseModel)
_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"


class _ConfigLoader(yaml.SafeLoader):
    """YAML without the readings that would silently change an experiment."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        """PyYAML would let a repeated key replace the first."""
        keys = [key.value for key, _ in node.value]
        for at, (key, _) in enumerate(node.value):
            if key.value in keys[:at]:
                raise yaml.MarkedYAMLError(None, None, f"{key.value}: given twice", key.start_mark)
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int | float | str:
        """PyYAML would read 010 as 8 and 1:30 as 90. What is not decimal stays text, and is refused later."""
        text = self.construct_scalar(node)
        try:
            return int(text) if node.tag == _INT else float(text)
        except ValueError:
            return text


_ConfigLoader.add_constructor(_INT, _ConfigLoader.construct_decimal)
_ConfigLoader.add_constructor(_FLOAT, _ConfigLoader.construct_decimal)
# PyYAML would take 09, 1e-3 and -.5 for text.
_ConfigLoader.add_implicit_resolver(_INT, re.compile(r"[-+]?\d+$"), list("-+0123456789"))
_ConfigLoader.add_implicit_resolver(
    _FLOAT, re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"), list("-+.0123456789")
)


def read_settings(path: Path) -> dict:
    """The file's top-level mapping."""
    try:
        settings = yaml.load(path.read_bytes(), _ConfigLoader)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from error
    if not isinstance(settings, dict):
        raise InputError(
            f"{path}: expected `key: value` lines, with the keys {', '.join(Config.model_fields)}"
        )
    return settings


def load_as(model: type[Model], path: Path | str, seed: int | None = None) -> Model:
    """A YAML file as a `model`; `seed` replaces its seed. An error names the key and what is allowed."""
    settings = read_settings(Path(path))
    try:
        return model.model_validate(settings if seed is None else settings | {"seed": seed})
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(model, dict(first))}") from error


def load_config(path: Path | str, seed: int | None = None) -> Config:
    return load_as(Config, path, seed)


def _section(model: type[BaseModel], location: tuple) -> type[BaseModel]:
    """The innermost model on the way to `location`, whether it is a key's value, optional or in a list."""
    for key in location:
        declared: Any = model.model_fields[key].annotation if key in model.model_fields else None
        model = next((kind for kind in (declared, *get_args(declared)) if _is_model(kind)), model)
    return model


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type(BaseModel))


def _explain(model: type[BaseModel], fault: dict) -> str:
    location = fault["loc"]
    key = ".".join(map(str, location))
    section = _section(model, location[:-1])
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key; allowed are {', '.join(section.model_fields)}"
    if fault["type"] == "missing":
        required = [name for name, field in section.model_fields.items() if field.is_required()]
        return f"{key}: missing; required are {', '.join(required)}"
    if fault["type"] == "value_error":
        return ": ".join(filter(None, [key, str(fault["ctx"]["error"])]))
    if fault["type"] == "too_short":
        return f"{key}: should be a list of at least one item, not an empty one"
    allowed = fault["msg"].removeprefix("Input ").replace("tuple", "list").replace("Tuple", "list")
    if fault["type"] == "model_type":
        keys = _section(model, location).model_fields
        allowed = f"should be `key: value` pairs, with the keys {', '.join(keys)}"
    elif fault["type"] == "string_pattern_mismatch":
        allowed = "should start with a letter or digit, and hold only those and . _ -"
    return f"{key}: {allowed}, not {fault['input']!r:.60}"
