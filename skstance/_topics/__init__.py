"""What a topic's wording tells: if it is a claim, its opposite, and if a text mentions it."""
