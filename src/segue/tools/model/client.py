"""The one client for language models, hosted or local, as the `[model]` settings name them.

pydantic-ai is an optional extra, and takes seconds to import, so it is imported only for a request.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct

from segue import extras
from segue.contract import SegueError
from segue.runtime.project import Project
from segue.runtime.settings import whole_keys
from segue.runtime.system.timeouts import awaited
from segue.runtime.tool.arguments import HIDDEN

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model

_HOW = (
    'Under [{table}] in {file}, set name = "PROVIDER:MODEL" (such as "anthropic:claude-sonnet-5-5")'
    ' for a hosted model, or url = "http://127.0.0.1:8080/v1" for an OpenAI-compatible server.'
)
_ABORTED = ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")
_OPENAI = re.compile(r"https://[^/]+\.(openai|azure)\.com(/.*)?")


class ModelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    url: str = ""
    key: Annotated[str, Meta(pattern=r"^env:[A-Za-z_]\w*$")] | None = None
    timeout: Annotated[float, Meta(gt=0, le=10**6)] = 300.0
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    temperature: Annotated[float, Meta(ge=0)] | None = None
    turns: Annotated[int, Meta(ge=1)] = 30
    system: str = ""
    tools: list[str] | None = None


def settings_of(project: Project) -> ModelSettings:
    """The settings, once it is sure that they name a model that can be asked."""
    chosen = project.settings.section("model", ModelSettings)
    if not chosen.url and ":" not in chosen.name:
        cause = f"The model {chosen.name!r} names no provider" if chosen.name else "No model is set"
        raise SegueError(f"{cause}.", _how(project))
    if chosen.url and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", chosen.url):
        raise SegueError(
            "The model's `url` must be a plain http or https address, without credentials.",
            f'{_how(project)} A key goes in an environment variable: key = "env:NAME"',
        )
    extras.require("model")
    return chosen


def _how(project: Project) -> str:
    table = ".".join(whole_keys(project.settings_file, ["model"]))
    return _HOW.format(table=table, file=project.shown(project.settings_file))


def request(
    project: Project,
    instructions: str,
    messages: Sequence["ModelMessage"],
    tools: Sequence[Mapping[str, Any]] = (),
) -> "ModelResponse":
    """One request. Each of `tools` has a `name`, a `description` and a `schema`."""
    import asyncio  # Imported here, which saves 30 ms when the tools are listed.

    from pydantic_ai.direct import model_request
    from pydantic_ai.messages import InstructionPart, ModelMessagesTypeAdapter
    from pydantic_ai.models import ModelRequestParameters
    from pydantic_ai.tools import ToolDefinition

    chosen = settings_of(project)
    key = _key(chosen)
    tuning = {"max_tokens": chosen.max_tokens, "temperature": chosen.temperature}
    options: Any = {name: value for name, value in tuning.items() if value is not None}
    options["timeout"] = chosen.timeout  # Or the library would begin anew after ten minutes.
    parameters = ModelRequestParameters(
        instruction_parts=[InstructionPart(instructions)],
        function_tools=[
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["schema"],
                strict=False,
            )
            for tool in tools
        ],
    )

    async def send() -> "ModelResponse":
        async with _model(chosen, key) as model, asyncio.timeout(chosen.timeout):
            return await model_request(
                model, messages, model_settings=options, model_request_parameters=parameters
            )

    try:
        response: ModelResponse = awaited(send())
        # JSON can spell half of a surrogate pair, which no record could then hold.
        ModelMessagesTypeAdapter.dump_json([response])
    except Exception as error:  # Each provider's library raises errors of its own.
        raise _failure(project, chosen, key, error) from None
    ended = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason == "error" or ended in _ABORTED:
        raise SegueError(
            f"The server aborted the model's reply ({ended or 'error'}), so it was not used.",
            "Check the server, then try again.",
        )
    return response


def cut_short(response: "ModelResponse") -> SegueError | None:
    """The error for a reply that the model did not get to finish."""
    if response.finish_reason not in ("length", "content_filter"):
        return None
    return SegueError(
        f"The model's reply was cut short ({response.finish_reason}), so it was not used.",
        "Ask for less, or raise `max_tokens` in the model's settings.",
    )


def write(project: Project, instructions: str, prompt: str) -> tuple[str, dict[str, Any]]:
    """A whole text from the model, and the `usage` of the request."""
    settings_of(project)  # It names the extra, if that is missing.
    from pydantic_ai.messages import ModelRequest

    response = request(project, instructions, [ModelRequest.user_text_prompt(prompt)])
    if error := cut_short(response):
        raise error
    if not (text := (response.text or "").strip()):
        raise SegueError("The model's reply was empty.", "Make the call again.")
    return text, usage(response)


def usage(response: "ModelResponse") -> dict[str, Any]:
    return {
        "model": response.model_name,
        "input_tokens": response.usage.input_tokens,
        "output_tokens": response.usage.output_tokens,
    }


def _key(chosen: ModelSettings) -> str | None:
    if chosen.key is None:
        return None
    if key := os.environ.get(variable := chosen.key.removeprefix("env:"), "").strip():
        return key
    raise SegueError(
        f"The model's key is to be in the environment variable {variable}, which is unset.",
        "Set it, then run the command again.",
    )


def _model(chosen: ModelSettings, key: str | None) -> "Model":
    if chosen.url:
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        # Without a key of its own, the library would send OPENAI_API_KEY to this other server.
        provider = OpenAIProvider(base_url=chosen.url, api_key=key or "none")
        # OpenAI renamed `max_tokens`, and most servers that copy its protocol ignore the new name.
        renamed = bool(_OPENAI.fullmatch(chosen.url))
        profile: Any = {"openai_chat_supports_max_completion_tokens": renamed}
        return OpenAIChatModel(chosen.name or "default", provider=provider, profile=profile)
    from pydantic_ai.models import infer_model
    from pydantic_ai.providers import infer_provider_class

    def with_key(provider: str) -> Any:
        kind: Any = infer_provider_class(provider)
        return kind(api_key=key)

    return infer_model(chosen.name, with_key) if key else infer_model(chosen.name)


def _failure(
    project: Project, chosen: ModelSettings, key: str | None, error: Exception
) -> SegueError:
    from pydantic_ai import exceptions

    who = f"The model at {chosen.url}" if chosen.url else f"The model {chosen.name}"
    if isinstance(error, TimeoutError):
        return SegueError(
            f"{who} did not answer within {chosen.timeout:g} seconds.",
            "If it needs longer, raise `timeout` in the model's settings.",
        )
    said = str(error)
    # A server may quote the key that it refuses, and this message is recorded.
    for secret in [key, *(os.environ[name] for name in os.environ if name.endswith("_API_KEY"))]:
        if secret and len(secret) > 3:
            said = said.replace(secret, HIDDEN)
    remedies: dict[Any, str] = {
        exceptions.ModelAuthenticationError: 'Check its key. To name one, set key = "env:NAME".',
        exceptions.ModelContextWindowExceededError: (
            "Begin a new conversation, or give the model a larger context."
        ),
        exceptions.ModelConnectionError: "Check that it can be reached, then try again.",
        exceptions.UserError | ValueError: _how(project),
    }
    remedy = next((text for kind, text in remedies.items() if isinstance(error, kind)), None)
    return SegueError(
        f"{who} gave no reply: {' '.join(said.split())[:500].rstrip('.')}.",
        remedy or "Put that right, then try again.",
    )
