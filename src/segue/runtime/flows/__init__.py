"""What follows a turn: the next steps of its run, their forks and joins, and going back."""
