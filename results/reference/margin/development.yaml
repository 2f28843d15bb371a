# The same on the six sets whose validation rows KPM2H was designed on.
extends: aside.yaml
datasets:
  - mfeat
  - wiki
  - {loader: file, name: nuswide855, path: $HASHBENCH_DATA/small/nuswide855.npz, views: [sift, tags], labels: labels}
  - {loader: file, name: mirflickr3k, path: $HASHBENCH_DATA/small/mirflickr3k.npz, views: [sift, gist], labels: labels}
  - {loader: file, name: mirflickr_deep, path: $HASHBENCH_DATA/small/mirflickr_deep.npz, views: [image, tags], labels: labels}
  - {loader: file, name: 100leaves, path: $HASHBENCH_DATA/mat/100leaves.mat, views: ["data[0]", "data[1]"], labels: "truelabel[0]"}
