"""Tables and figures, written as one HTML file and as files for a paper."""
