"""Work that is ready, running or waiting: routing, workers, decisions and recovery."""
