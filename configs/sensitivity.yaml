# The PM2H paper's study of its alpha and lambda.
#
# One parameter is swept while the others keep their tuned values.
datasets: [nuswide, mirflickr25k]
methods:
  - {method: pm2h, name: PM2H over alpha, tune: once, alpha: [0.1, 0.5, 2, 10, 30, 100, 1000]}
  - {method: pm2h, name: PM2H over lambda, tune: once, lambda: [0.0001, 0.001, 0.01, 0.1, 1]}
bits: 32
pdr: 0.4
seeds: 10
database: unified
metrics: [precision@100, map]
tables:
  - {name: sensitivity, columns: [dataset, query], std: true}
figures:
  - {name: alpha, x: alpha, panels: [dataset, query]}
  - {name: lambda, x: lambda, panels: [dataset, query]}
