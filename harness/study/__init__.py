"""What is asked, of whom and of which model."""
