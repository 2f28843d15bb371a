# PLH at its defaults against the tuned shallow supervised methods, on five sets that played no part in its code.
datasets:
  - {loader: file, name: Corel, path: $HASHBENCH_DATA/small/corel_deep.npz, views: [image, tags], labels: labels}
  - {loader: file, name: NUS-WIDE subset, path: $HASHBENCH_DATA/small/nus_resnet_bow.npz, views: [image, text], labels: labels}
  - {loader: file, name: IAPR TC-12, path: $HASHBENCH_DATA/small/iaprtc12_test.npz, views: [image, text], labels: labels}
  - {loader: file, name: Pascal Sentences, path: $HASHBENCH_DATA/mat/pascal.mat, views: [train_x1, train_x2], labels: train_y}
  - {loader: file, name: Reuters, path: $HASHBENCH_DATA/mat/Reuters.mat, views: ["fea[0]", "fea[1]"], labels: gt}
methods: [{method: plh, tune: false}, scm, dlfh, batch, gsph, amsh]
tune: true
tuning: {rows: 1000, folds: 3}
pdr: 0.5
seeds: 5
database: heldout
metrics: map
figures: []
