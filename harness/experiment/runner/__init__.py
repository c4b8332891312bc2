"""Scheduling, retrying and recording paid calls."""
