"""The class that builds the network of model.h5, which is in model format 2."""

from torch import nn

from hashbench.hashing import TorchMethod


class Stored(TorchMethod):
    hidden: int = 4

    def build_network(self, widths, classes, bits):
        return nn.Sequential(
            nn.Linear(widths[0], self.hidden), nn.BatchNorm1d(self.hidden), nn.Linear(self.hidden, bits)
        )

    def outputs(self, network, views, observed):
        return network(views[0])

    def fit(self, train, bits, seed):
        return self.model_of(self.build_network([X.shape[1] for X in train.views], 0, bits), train)
