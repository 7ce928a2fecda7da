"""The commands that are for a person, and that a host must refuse its agent."""

FOR_A_PERSON = "approve", "deny", "declare", "pick", "undo", "prune", "move", "ui", "init"
"""So is an `answer` that says whether an effect happened."""
LEADING_FLAGS = "--json", "--full"
"""These may come before the command's name."""
PATTERN = (
    rf"segue +(({'|'.join(LEADING_FLAGS)}) +)*"
    rf"(({'|'.join(FOR_A_PERSON)})\b|answer[^\x00]*happened)"
)
WHY = "This command is for a person. Ask them to run it."
