import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints, overload

from pydantic import ConfigDict, Field, ValidationError, create_model

from .call_files import with_downloaded_files
from .errors import ToolError
from .exact_json import JsonObject, dumps
from .files import File

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Context:
    """Given to a parameter of this type, which the model does not see."""

    id: str
    idempotency_key: str
    attempt: int
    conversation_id: str | None
    traceparent: str
    aborted: threading.Event
    """Set when the call is cancelled or times out."""
    user: str | None = None
    """The end user whose call it is. No model can set it."""


class Tool(Generic[P, R]):
    """A function and its definition. Calling it calls the function."""

    def __init__(self, function: Callable[P, R], settings: JsonObject) -> None:
        self._function = function
        self._context_names: list[str] = []
        hints = get_type_hints(function, include_extras=True)
        # Fields go by alias, since pydantic reserves names such as `schema` and `json`.
        self._names: dict[str, str] = {}
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"{parameter} of {function.__name__} must be a plain named parameter.")
            if hints.get(name) is Context:
                self._context_names.append(name)
                continue
            default = ... if parameter.default is parameter.empty else parameter.default
            self._names[f"field_{name}"] = name
            fields[f"field_{name}"] = (hints.get(name, Any), Field(default, alias=name))
        self._arguments = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        self.definition: JsonObject = {
            "name": function.__name__,
            "description": inspect.getdoc(function) or "",
            "parameters": self._arguments.model_json_schema(),
            **settings,
        }
        self.name: str = self.definition["name"]
        self._takes_files = b'"format":"binary"' in dumps(self.definition["parameters"])

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def run(self, arguments: JsonObject, context: Context, read_file: Callable[[str], File]) -> object:
        if self._takes_files:
            arguments = with_downloaded_files(arguments, self.definition["parameters"], read_file)
        try:
            parsed = self._arguments.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise ToolError(f"The arguments are not valid. {'; '.join(faults)}") from error
        named = {name: getattr(parsed, field) for field, name in self._names.items()}
        function: Callable[..., object] = self._function
        result = function(**named, **dict.fromkeys(self._context_names, context))
        return asyncio.run(_until_aborted(result, context.aborted)) if inspect.iscoroutine(result) else result


async def _until_aborted(coroutine: Coroutine[Any, Any, object], aborted: threading.Event) -> object:
    task = asyncio.ensure_future(coroutine)
    while not (task.done() or aborted.is_set()):
        await asyncio.wait([task], timeout=0.05)
    task.cancel()
    return await task


@overload
def tool(function: Callable[P, R], /) -> Tool[P, R]: ...
@overload
def tool(**settings: Any) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(function: Callable[..., Any] | None = None, /, **settings: Any) -> Any:
    """Makes a tool from a function's name, docstring and type hints. Settings are a tool's fields."""
    return Tool(function, settings) if function else lambda decorated: Tool(decorated, settings)
