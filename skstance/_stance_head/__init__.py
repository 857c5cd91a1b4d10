"""The stance head: a linear model on an entailment encoder, fitted on the package's corpus."""
