"""Settings: `segue.toml`, or `[tool.segue]` in `pyproject.toml`, found upwards."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from segue.contract import Effect, Next, SegueError

T = TypeVar("T")

ParameterType = Literal["string", "integer", "number", "path", "paths", "secret"]
Seconds = Annotated[float, Meta(gt=0, le=10**6)]
Words = Annotated[list[str], Meta(min_length=1)]


class ToolSettings(Struct, frozen=True, forbid_unknown_fields=True):
    effect: Effect | None = None
    timeout: Seconds | None = None
    attempts: Annotated[int, Meta(ge=1)] | None = None
    backoff: Annotated[float, Meta(ge=0)] | None = None
    idempotent: bool = False
    reads: list[Annotated[str, Meta(min_length=1, pattern="^[^\0]*$")]] = []
    requires: list[str] | None = None
    in_place: bool = False
    command: Words | None = None
    description: str = ""
    parameters: dict[str, ParameterType] = {}
    exit_codes: dict[int, Next] = {}


class ServerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    command: Words | None = None
    url: str = ""
    env: dict[str, str] = {}
    headers: dict[str, str] = {}
    timeout: Seconds | None = None
    start_timeout: Seconds = 30.0


class McpSettings(Struct, frozen=True, forbid_unknown_fields=True):
    builtins: bool = True


class Retention(Struct, frozen=True, forbid_unknown_fields=True):
    hook_days: Annotated[float, Meta(ge=0)] = 14


class RunSettings(Struct, frozen=True, forbid_unknown_fields=True):
    turns: Annotated[int, Meta(ge=1, le=10**9)] = 100


class NotifySettings(Struct, frozen=True, forbid_unknown_fields=True):
    command: Words | None = None
    urls: list[str] = []
    decisions: list[str] | None = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """`audit`, `checks` and `model` belong to the tools that read them, through `section`."""

    version: Literal[1] = 1
    agents: str = "agents"
    tools: dict[str, ToolSettings] = {}
    servers: dict[str, ServerSettings] = {}
    mcp: McpSettings = McpSettings()
    flows: dict[str, Annotated[list[str | Words], Meta(min_length=1)]] = {}
    runs: RunSettings = RunSettings()
    retention: Retention = Retention()
    notify: NotifySettings = NotifySettings()
    audit: dict[str, Any] = {}
    checks: dict[str, Any] = {}
    model: dict[str, Any] = {}

    def of_tool(self, name: str) -> ToolSettings:
        return self.tools.get(name, _DEFAULTS)

    def section(self, name: str, kind: type[T]) -> T:
        try:
            return msgspec.convert(getattr(self, name), kind)
        except msgspec.ValidationError as error:
            raise _bad(f"[{name}]", error) from None


_DEFAULTS = ToolSettings()


def find(folder: Path) -> Path | None:
    for parent in (folder, *folder.parents):
        if (own := parent / "segue.toml").is_file():
            return own
        shared = parent / "pyproject.toml"
        # Another tool's file is parsed only if it may concern us: it may be broken, or large.
        content = shared.read_bytes() if shared.is_file() else b""
        if b"segue" in content and _table(shared, content) is not None:
            return shared
    return None


def parse(path: Path, content: bytes) -> Settings:
    try:
        return msgspec.convert(_table(path, content) or {}, Settings, str_keys=True)
    except msgspec.ValidationError as error:
        raise _bad(path, error) from None


def whole_keys(path: Path, keys: Sequence[str]) -> Sequence[str]:
    """The keys that lead to a setting from the top of the settings file."""
    return ("tool", "segue", *keys) if path.name == "pyproject.toml" else keys


def with_value(path: Path, content: bytes, keys: Sequence[str], value: Any) -> bytes:
    """The settings file's `content` with one key set, and its comments and layout kept."""
    import tomllib

    import tomlkit

    text = content.decode("utf-8-sig")
    *names, key = whole_keys(path, keys)
    document, added = tomlkit.parse(text), tomlkit.document()
    wanted = document.unwrap()
    for table in (document, added, wanted):
        inner: Any = table
        for name in names:
            if name not in inner:
                inner[name] = {} if table is wanted or name == names[-1] else tomlkit.table(True)
            inner = inner[name]
        inner[key] = value
    # tomlkit can misplace a new table among dotted keys, so the end of the file is tried first.
    before = text.removesuffix("\n") + "\n\n" if text else ""
    for edited in (before + added.as_string(), document.as_string()):
        if "\r\n" in text:
            edited = edited.replace("\r\n", "\n").replace("\n", "\r\n")
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(edited) == wanted:
                return edited.encode("utf-8-sig" if content.startswith(BOM_UTF8) else "utf-8")
    raise SegueError(
        f"{path.name} is laid out in a way that Segue will not edit.",
        f"Set {key} = {tomlkit.item(value).as_string()} under [{'.'.join(names)}] in it.",
    )


def _table(path: Path, content: bytes) -> Any:
    import tomllib

    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise _bad(path, f"not valid TOML in UTF-8: {error}") from None
    return table.get("tool", {}).get("segue") if path.name == "pyproject.toml" else table


def _bad(where: object, error: object) -> SegueError:
    return SegueError(
        f"Bad settings in {where}: {error}.",
        "Correct the settings file (docs/settings.md lists every key), then run the command again.",
    )
