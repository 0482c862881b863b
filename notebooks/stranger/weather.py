"""A module that lies beside the notebook. The towns and their rain are made up."""


def totals(rain):
    return rain.groupby("town").mm.sum()
