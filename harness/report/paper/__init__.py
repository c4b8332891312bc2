"""From a run to a paper: its methods, prompts and references, a codebook, and files for Stata."""
