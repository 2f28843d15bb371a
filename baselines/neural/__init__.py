"""Methods that train with PyTorch. Only their fits import it, and their saved models do not need it."""
