# KPM2H and PLH at their defaults and with one part changed at a time, on the sets that they were designed on.
extends: aside.yaml
datasets:
  - mfeat
  - wiki
  - {loader: file, name: nuswide855, path: $HASHBENCH_DATA/small/nuswide855.npz, views: [sift, tags], labels: labels}
  - {loader: file, name: mirflickr3k, path: $HASHBENCH_DATA/small/mirflickr3k.npz, views: [sift, gist], labels: labels}
  - {loader: file, name: mirflickr_deep, path: $HASHBENCH_DATA/small/mirflickr_deep.npz, views: [image, tags], labels: labels}
  - {loader: file, name: 100leaves, path: $HASHBENCH_DATA/mat/100leaves.mat, views: ["data[0]", "data[1]"], labels: "truelabel[0]"}
  - {loader: file, name: coco_siglip, path: $HASHBENCH_DATA/small/coco_siglip.npz, views: [image, text], labels: labels}
methods:
  - kpm2h
  - {method: kpm2h, name: KPM2H with no graph term, alpha: 0}
  - {method: kpm2h, name: KPM2H with equal directions, power: 0}
  - {method: kpm2h, name: KPM2H with no square root, root: false}
  - {method: kpm2h, name: KPM2H with no partial examples, partial: false}
  - plh
  - {method: plh, name: PLH with no noise, noise: 0}
  - {method: plh, name: PLH with untrained networks, steps: 0}
  - {method: plh, name: PLH with a fixed kernel, width: 1, ridge: 0.2}
  - {method: plh, name: PLH with no square root, root: false}
tune: false
