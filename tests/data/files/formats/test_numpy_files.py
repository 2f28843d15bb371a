import re

import numpy as np
import pytest
from helpers import loaded
from safetensors.numpy import save_file
from small_files import EXPECTED, A, B, Y

from hashbench.core.errors import InputError


def test_safetensors_are_read_and_pickles_are_not():
    save_file({"A": A, "B": B.astype(np.float64), "Y": Y}, "d.safetensors")
    assert loaded(path="d.safetensors", views=["A", "B"], labels="Y").digest == EXPECTED
    header = b'{"A":{"dtype":"BF16","shape":[40,1,12],"data_offsets":[0,960]}}'
    with open("half.safetensors", "wb") as file:
        file.write(len(header).to_bytes(8, "little") + header + (A.view("<u4") >> 16).astype("<u2").tobytes())
    halved = loaded(path="d.safetensors", views=["half.safetensors", "B"], labels="Y").views[0]
    assert halved == pytest.approx(A, rel=2**-7)
    for name, words in ("x.pt", "torch.load('x.pt'"), ("x.pkl", "pickle.load(open('x.pkl'"):
        open(name, "w").close()
        with pytest.raises(InputError, match=f"never opens it.*\n  import .*np.save.*{re.escape(words)}"):
            loaded(path="d.safetensors", views=[name, "B"], labels="Y")
