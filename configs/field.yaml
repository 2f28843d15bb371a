# Every method that needs no PyTorch, on the digits.
#
# No method is tuned. Each is scored on the test set and on the training set.
# Shared-ITQ is left out, because the digits' views do not share a space.
datasets: mfeat
methods: [kpm2h, pm2h, sm2h, cmfh, cca-itq, cvh, cmssh, lssh, stmh, fsh, jimfh, uapmh, scm, dlfh, batch, gsph, amsh, plh, unhashed]
bits: 32
seeds: 5
database: [heldout, cross]
metrics: map
tables:
  - {name: leaderboard, columns: [dataset, database, query], second: true}
figures:
  - {name: pr, kind: pr, panels: [dataset, query], only: {database: heldout}, bands: false}
