"""The tables of Tang et al. (2018), with our records beside the published figures."""
