"""A fixed loop between a model and the runtime, which knows no tool. Start with `conversation`."""

from segue.chat.conversation import Chat

__all__ = ["Chat"]
