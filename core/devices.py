"""The devices that PyTorch can use. PyTorch is optional, so it is imported only when a device is checked."""

import re


def has_device(device: str) -> bool:
    """Return whether this machine has a device of this name, such as cpu, mps, cuda or cuda:1."""
    import torch

    kind, _, number = device.partition(":")
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if not re.fullmatch(r"\d{0,4}", number):
        return False
    return int(number or 0) < counts.get(kind, 0)
