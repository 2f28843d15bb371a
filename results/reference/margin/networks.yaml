# The four networks for missing views, at their defaults, but narrow. They are slow, so there is one seed,
# and Corel is left out.
extends: aside.yaml
datasets:
  - {loader: file, name: NUS-WIDE subset, path: $HASHBENCH_DATA/small/nus_resnet_bow.npz, views: [image, text], labels: labels}
  - {loader: file, name: IAPR TC-12, path: $HASHBENCH_DATA/small/iaprtc12_test.npz, views: [image, text], labels: labels}
  - loader: file
    name: Pascal Sentences
    path: $HASHBENCH_DATA/mat/pascal.mat
    modalities: [x1, x2]
    groups: false
    parts:
      query: {views: [test_x1, test_x2], labels: test_y}
      database: {views: [train_x1, train_x2], labels: train_y}
  - {loader: file, name: Reuters, path: $HASHBENCH_DATA/mat/Reuters.mat, views: ["fea[0]", "fea[1]"], labels: gt}
methods:
  - {method: nch, width: 128}
  - {method: gcimh, width: 128}
  - {method: cich, width: 128}
  - {method: egich, width: 128}
query: [1, 2, 1+2]
seeds: 1
tune: false
