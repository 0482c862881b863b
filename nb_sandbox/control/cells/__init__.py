"""A notebook's cell: how it is read, run and shown. Every front end that has cells uses this."""
