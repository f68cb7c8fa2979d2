"""Pure rules: observations and the list in, a recommendation out."""
