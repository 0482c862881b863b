"""``Sandbox``, and all that a front end may ask of one."""
