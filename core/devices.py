"""The devices that PyTorch can use. Only code that needs PyTorch asks."""

import re


def has_device(device: str) -> bool:
    """Whether this machine has one called so, such as cpu, mps, cuda or cuda:1."""
    import torch

    kind, _, number = device.partition(":")
    present = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    return bool(re.fullmatch(r"\d{0,4}", number)) and int(number or 0) < present.get(kind, 0)
