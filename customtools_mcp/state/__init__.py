"""What the product keeps on disk between runs, all of it private to the user."""
