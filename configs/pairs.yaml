# Whether a query finds its own partner, on the digits.
#
# The row Unhashed shows the score with no hashing at all.
datasets: mfeat
relevance: pairs
methods: [kpm2h, pm2h, sm2h, cmfh, cca-itq, cvh, cmssh, lssh, stmh, fsh, jimfh, uapmh, scm, dlfh, batch, gsph, amsh, plh, unhashed]
bits: 32
seeds: 3
database: heldout
