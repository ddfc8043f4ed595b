"""The neural machine translation models of Tang et al. (2018), which translate word by word."""
