"""Read a config file, or say in one message what is wrong with it."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from crowdworth.errors import InputError
from crowdworth.study.config import Condition, Config, Gate, Grid

Model = TypeVar("Model", bound=BaseModel)
_SECTIONS: dict[Any, type[BaseModel]] = {"conditions": Condition, "grid": Grid, "gates": Gate}


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML would let a repeated key silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        keys = [key.value for key, _ in node.value]
        for at, (key, _) in enumerate(node.value):
            if key.value in keys[:at]:
                raise yaml.MarkedYAMLError(None, None, f"{key.value}: given twice", key.start_mark)
        return super().construct_mapping(node, deep)


def read_settings(path: Path) -> dict:
    """The file's top-level mapping."""
    try:
        settings = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from error
    if not isinstance(settings, dict):
        raise InputError(
            f"{path}: expected `key: value` lines, with the keys {', '.join(Config.model_fields)}"
        )
    return settings


def validated(model: type[Model], settings: dict, path: Path) -> Model:
    """`settings` as a `model`; an error names the file, the key and what is allowed."""
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(model, dict(first))}") from error


def load_config(path: Path | str, seed: int | None = None) -> Config:
    """The config in a YAML file; `seed` replaces its seed."""
    settings = read_settings(Path(path))
    return validated(Config, settings if seed is None else settings | {"seed": seed}, Path(path))


def _explain(model: type[BaseModel], fault: dict) -> str:
    location = fault["loc"]
    key = ".".join(map(str, location))
    section = _SECTIONS.get(location[0], model) if len(location) > 1 else model
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key; allowed are {', '.join(section.model_fields)}"
    if fault["type"] == "missing":
        required = [name for name, field in section.model_fields.items() if field.is_required()]
        return f"{key}: missing; required are {', '.join(required)}"
    if fault["type"] == "value_error":
        return ": ".join(filter(None, [key, str(fault["ctx"]["error"])]))
    allowed = fault["msg"].removeprefix("Input ").replace("tuple", "list").replace("Tuple", "list")
    return f"{key}: {allowed}, not {fault['input']!r:.60}"
