"""`csmt-style`: our reimplementation of cSMTiser (Ljubešić et al. 2016)."""
