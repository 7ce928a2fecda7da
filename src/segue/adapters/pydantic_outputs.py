"""Holds back a final output of Pydantic AI's that came in one reply with a call that will wait.

The framework would end the run on it, and drop the call.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart, ToolReturnPart

from segue.adapters.wording import is_as_asked

_KEY = "segue_held_output"


def held_back(reply: ModelResponse, outputs: Collection[str]) -> ModelResponse:
    """The reply without its calls of those tools. They go with it, in its metadata."""
    final = [call for call in reply.tool_calls if call.tool_name in outputs]
    held = [[call.tool_name, call.args, call.tool_call_id] for call in final]
    parts = [part for part in reply.parts if part not in final]
    return replace(reply, parts=parts, metadata=(reply.metadata or {}) | {_KEY: held})


def due(messages: Sequence[ModelMessage]) -> ModelResponse | None:
    """The output that was held back, unless the model has since been told something new."""
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            held = (message.metadata or {}).get(_KEY)
            return ModelResponse([ToolCallPart(*call) for call in held]) if held else None
        for part in message.parts:
            is_result = isinstance(part, ToolReturnPart) and part.outcome == "success"
            if not (is_result and is_as_asked(str(getattr(part, "content", "")))):
                return None
    return None
