# The ablation's methods: KPM2H at its defaults, and with one part changed at a time.
- kpm2h
- {method: kpm2h, name: No first look, focus: 0}
- {method: kpm2h, name: No neighbours in the CCA, links: 0}
- {method: kpm2h, name: No graph term, alpha: 0}
- {method: kpm2h, name: No square root, root: false}
- {method: kpm2h, name: No partial examples, partial: false}
