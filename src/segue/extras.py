"""Optional parts: a missing one is named, with the command that installs it."""

from importlib.util import find_spec

from segue.contract import SegueError

_MODULES = {
    "mcp": ("mcp",),
    "ui": ("starlette", "uvicorn", "jinja2", "python_multipart"),
    "model": ("pydantic_ai",),
    "postgres": ("psycopg", "procrastinate"),
    "notify": ("apprise",),
    "pydantic-ai": ("pydantic_ai",),
    "langchain": ("langchain_core", "langgraph"),
    "openai-agents": ("agents", "openai"),
}


def require(extra: str) -> None:
    if not all(find_spec(module) for module in _MODULES[extra]):
        raise SegueError(
            f"This needs the `{extra}` extra (segue[{extra}]), which is not installed.",
            f'In a clone of Segue, run: pip install ".[{extra}]"',
        )
