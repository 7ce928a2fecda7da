"""The review page: where an operator sees why work stopped, and settles it.

Start with `app`, which lists the routes. A page is read through `pages` and rendered on the
server; each decision is one method of `Runtime`. `guard` stands before all of it.
"""
