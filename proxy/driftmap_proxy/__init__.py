"""The OpenAI-compatible server that applies policies to live traffic."""
