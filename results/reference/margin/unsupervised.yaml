# KPM2H against the published unsupervised methods that are quick enough to tune.
extends: aside.yaml
methods:
  - kpm2h
  - pm2h
  - sm2h
  - cmfh
  - cca-itq
  - cvh
  - cmssh
  - stmh
  - fsh
  - jimfh
metrics: [map, precision@100]
