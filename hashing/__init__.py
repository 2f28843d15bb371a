"""The contract that a method fulfils, and the methods that take partial data as it is."""

from hashbench.data.preprocessing import Preprocessing as Preprocessing
from hashbench.data.training import TrainingSet as TrainingSet
from hashbench.hashing.costs import Cost as Cost
from hashbench.hashing.costs import Pace as Pace
from hashbench.hashing.kpm2h import KPM2H as KPM2H
from hashbench.hashing.method import Fused as Fused
from hashbench.hashing.method import Method as Method
from hashbench.hashing.method import Model as Model
from hashbench.hashing.method import SeparateCodes as SeparateCodes
from hashbench.hashing.method import linear_model as linear_model
from hashbench.hashing.networks import TorchMethod as TorchMethod
from hashbench.hashing.plh import PLH as PLH
from hashbench.hashing.pm2h import PM2H as PM2H
from hashbench.hashing.sm2h import SM2H as SM2H
