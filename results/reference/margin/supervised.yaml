# PLH at its defaults, against the tuned shallow supervised methods.
# On these sets PLH has 1,000 anchors for each view, so BATCH gets as many. AMSH has 1,500 by default.
extends: aside.yaml
methods: [{method: plh, tune: false}, scm, dlfh, {method: batch, anchors_1: 1000}, gsph, amsh]
bits: [16, 32, 64]
query: [1, 2, 1+2]
