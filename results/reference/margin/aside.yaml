# The published unsupervised methods, on three sets that no design of KPM2H was tried on.
datasets:
  - {loader: file, name: IAPR TC-12, path: $HASHBENCH_DATA/small/iaprtc12_test.npz, views: [image, text], labels: labels}
  - loader: file
    name: Pascal Sentences
    path: $HASHBENCH_DATA/mat/pascal.mat
    modalities: [x1, x2]
    parts:
      query: {views: [test_x1, test_x2], labels: test_y}
      database: {views: [train_x1, train_x2], labels: train_y}
  - {loader: file, name: Reuters, path: $HASHBENCH_DATA/mat/Reuters.mat, views: ["fea[0]", "fea[1]"], labels: gt}
methods:
  - pm2h
  - sm2h
  - cmfh
  - cca-itq
  - cvh
  - cmssh
  - stmh
  - fsh
  - jimfh
  # These three are too slow to tune.
  - {method: lssh, name: LSSH at its defaults, tune: false}
  - {method: ucch, name: UCCH at its defaults, width: 1024, tune: false}
  - {method: djsrh, name: DJSRH at its defaults, width: 1024, tune: false}
bits: 32
pdr: 0.4
seeds: 5
database: [heldout, cross]
metrics: [map, precision@100]
tune: true
keep: []
figures: []
