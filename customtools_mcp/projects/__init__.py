"""What a project's own files say: its tasks, and the toolkits that fit it. None of its code is run to find out."""
