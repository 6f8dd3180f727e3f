# The installed library, command and Python module.
