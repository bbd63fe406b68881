"""What kinds of file and object hold a table, and how each is cut into cells."""
