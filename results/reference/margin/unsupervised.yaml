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
  - {method: fsh, name: FSH with 1000 anchors, anchors: 1000}    # KPM2H has as many on these sets.
  - jimfh
metrics: [map, precision@100]
