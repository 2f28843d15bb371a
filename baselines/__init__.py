"""Published methods, and the filling-in for those that need every view of every example."""

from hashbench.baselines.amsh import AMSH
from hashbench.baselines.batch import BATCH
from hashbench.baselines.cca_itq import CCAITQ
from hashbench.baselines.cmfh import CMFH
from hashbench.baselines.cmssh import CMSSH
from hashbench.baselines.cvh import CVH
from hashbench.baselines.dlfh import DLFH
from hashbench.baselines.filling import FilledMethod
from hashbench.baselines.fsh import FSH
from hashbench.baselines.gsph import GSPH
from hashbench.baselines.jimfh import JIMFH
from hashbench.baselines.lssh import LSSH
from hashbench.baselines.neural.dcmh import DCMH
from hashbench.baselines.neural.djsrh import DJSRH
from hashbench.baselines.neural.ucch import UCCH
from hashbench.baselines.scm import SCM
from hashbench.baselines.stmh import STMH

__all__ = [
    "AMSH",
    "BATCH",
    "CCAITQ",
    "CMFH",
    "CMSSH",
    "CVH",
    "DCMH",
    "DJSRH",
    "DLFH",
    "FSH",
    "GSPH",
    "JIMFH",
    "LSSH",
    "SCM",
    "STMH",
    "UCCH",
    "FilledMethod",
]
