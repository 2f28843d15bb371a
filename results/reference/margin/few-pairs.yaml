# The same as supervised.yaml, with a tenth of the training rows complete, and with none.
extends: supervised.yaml
bits: 32
pdr: [0.9, 1]
