"""The true fields of inputs, known without the search, and the means to score a search against them."""
