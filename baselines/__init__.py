"""Published methods, and the filling-in for those that need every view of every example.

A method that is imported here can be named in a config.
"""

from hashbench.baselines.amsh import AMSH as AMSH
from hashbench.baselines.batch import BATCH as BATCH
from hashbench.baselines.cca_itq import CCAITQ as CCAITQ
from hashbench.baselines.cmfh import CMFH as CMFH
from hashbench.baselines.cmssh import CMSSH as CMSSH
from hashbench.baselines.cvh import CVH as CVH
from hashbench.baselines.dlfh import DLFH as DLFH
from hashbench.baselines.filling import FilledMethod as FilledMethod
from hashbench.baselines.fsh import FSH as FSH
from hashbench.baselines.gsph import GSPH as GSPH
from hashbench.baselines.jimfh import JIMFH as JIMFH
from hashbench.baselines.lssh import LSSH as LSSH
from hashbench.baselines.neural.cich import CICH as CICH
from hashbench.baselines.neural.dcmh import DCMH as DCMH
from hashbench.baselines.neural.djsrh import DJSRH as DJSRH
from hashbench.baselines.neural.egich import EGICH as EGICH
from hashbench.baselines.neural.gcimh import GCIMH as GCIMH
from hashbench.baselines.neural.nch import NCH as NCH
from hashbench.baselines.neural.ucch import UCCH as UCCH
from hashbench.baselines.scm import SCM as SCM
from hashbench.baselines.shared_itq import SharedITQ as SharedITQ
from hashbench.baselines.stmh import STMH as STMH
from hashbench.baselines.uapmh import UAPMH as UAPMH
