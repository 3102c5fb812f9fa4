"""Validated settings, and the plug-ins that a config entry can name."""

import hashlib
import inspect
import json
import pkgutil
import sys
from importlib import import_module
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Plugin(Settings):
    """The base class of a kind lives in a package's `__init__`; each module there defines one subclass."""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @classmethod
    def names(cls) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(sys.modules[cls.__module__].__path__)]

    @classmethod
    def build(cls, entry: Any) -> Self:
        """From `name` or `{name: ..., option: ...}`."""
        if isinstance(entry, cls):
            return entry
        options = dict(entry) if isinstance(entry, dict) else {"name": entry}
        if (name := options.pop("name", None)) not in cls.names():
            raise ValueError(f"unknown {cls.__name__.lower()} {name!r}; the names are {', '.join(cls.names())}")
        module = import_module(f"{cls.__module__}.{name}")
        kinds = (kind for _, kind in inspect.getmembers(module, inspect.isclass) if issubclass(kind, cls))
        return next(kind for kind in kinds if kind.__module__ == module.__name__).model_validate(options)

    @model_serializer(mode="wrap")
    def _with_name(self, fields: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {"name": self.name, **fields(self)}


def digest(*parts: Any) -> str:
    """A short name for JSON-like values and settings that changes whenever they do."""
    text = json.dumps(parts, sort_keys=True, default=lambda settings: settings.model_dump(mode="json"))
    return hashlib.sha256(text.encode()).hexdigest()[:12]
