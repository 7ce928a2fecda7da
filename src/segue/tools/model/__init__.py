"""`model` and `draft`, which ask a language model. `client` sends the request for both."""
