"""What `import harness` gives."""
