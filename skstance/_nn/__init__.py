"""The torch layers that several methods share."""
