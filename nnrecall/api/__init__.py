"""The `Model` facade and one module a job: all that a command does, short of printing."""
