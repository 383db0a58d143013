# The ravel command.
