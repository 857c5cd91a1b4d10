"""Reading users' files of posts."""
