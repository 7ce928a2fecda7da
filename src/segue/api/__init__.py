"""What the fronts call. Start with `runtime`, where each command is a method.

The other modules serve a front that needs more than one contract for each request.
"""

from segue.api.runtime import Runtime, project_of
from segue.runtime.requests import identified

__all__ = ["Runtime", "identified", "project_of"]
