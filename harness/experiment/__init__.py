"""From a study to answers in a run folder: planning, calls, batches and replay."""
