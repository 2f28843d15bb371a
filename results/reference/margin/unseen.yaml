# Queries and database from classes that never trained.
extends: aside.yaml
datasets:
  - {loader: mfeat, unseen: 4}
  - {loader: file, name: Corel, path: $HASHBENCH_DATA/small/corel_deep.npz, views: [image, tags], labels: labels, unseen: 0.25}
methods: [cca-itq, kpm2h, scm, batch, plh]
tune: false
