"""Running a job over many inputs: batches, workers, labels, outputs and records."""
