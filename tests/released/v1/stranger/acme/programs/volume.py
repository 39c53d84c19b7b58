"""A module that a program imports."""


def loud(words):
    return [word.upper() for word in words]
