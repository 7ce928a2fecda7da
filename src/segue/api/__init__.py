"""What the fronts call."""

from segue.api.runtime import Runtime, project_of

__all__ = ["Runtime", "project_of"]
