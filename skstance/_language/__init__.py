"""All that is English: word lists, claims, negations, templates and probes."""
