"""What an answer must look like, and how text becomes one. Each answer type is one module."""
