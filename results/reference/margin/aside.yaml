# The five sets that played no part in the design of KPM2H or PLH, and the protocol of their margins.
datasets:
  - {loader: file, name: Corel, path: $HASHBENCH_DATA/small/corel_deep.npz, views: [image, tags], labels: labels}
  - {loader: file, name: NUS-WIDE subset, path: $HASHBENCH_DATA/small/nus_resnet_bow.npz, views: [image, text], labels: labels}
  - {loader: file, name: IAPR TC-12, path: $HASHBENCH_DATA/small/iaprtc12_test.npz, views: [image, text], labels: labels}
  - loader: file
    name: Pascal Sentences
    path: $HASHBENCH_DATA/mat/pascal.mat
    modalities: [x1, x2]
    groups: false    # 402 of its 500 queries have a copy of their x1 row in training.
    parts:
      query: {views: [test_x1, test_x2], labels: test_y}
      database: {views: [train_x1, train_x2], labels: train_y}
  - {loader: file, name: Reuters, path: $HASHBENCH_DATA/mat/Reuters.mat, views: ["fea[0]", "fea[1]"], labels: gt}
bits: 32
pdr: 0.5
seeds: 5
database: heldout
metrics: map
tune: true
tuning: {folds: 3}
keep: []
figures: []
