"""Each module runs a script as a program that follows the docs, with or without the gate."""
