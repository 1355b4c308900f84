"""What people read: the page, and the review files."""
