"""Methods that need every view of every example, and the filling-in that provides them."""

from hashbench.baselines.cca_itq import CCAITQ
from hashbench.baselines.cmfh import CMFH
from hashbench.baselines.cmssh import CMSSH
from hashbench.baselines.cvh import CVH
from hashbench.baselines.filling import FilledMethod

__all__ = ["CCAITQ", "CMFH", "CMSSH", "CVH", "FilledMethod"]
