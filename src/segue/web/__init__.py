"""The review page: where an operator sees why work stopped, and settles it.

Start with `app`, which lists the routes. A view reads the ledger and renders a template; each
decision is one request to the runtime. `guard` checks every request first.
"""
