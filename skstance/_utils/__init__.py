"""Small tools that know nothing of stance."""
