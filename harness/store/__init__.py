"""What a run folder holds: the manifest, the log and the ledger, and their reading."""
