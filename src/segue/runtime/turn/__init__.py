"""One call: its scope, the gate, and the tool's execution."""
