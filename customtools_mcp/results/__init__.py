"""From a program's output to what the model reads."""
