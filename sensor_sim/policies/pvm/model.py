"""A Predictive Vision Model: its weights and its state within a clip."""

import numpy as np

from sensor_sim.errors import InputError
from sensor_sim.lanes import aligned_rows
from sensor_sim.policies.pvm.layout import lay_out
from sensor_sim.policies.pvm.step import Network, step
from sensor_sim.policies.pvm.wiring import COLOURS, Geometry

PAPER_RATE = 0.01


class Pvm:
    """Predicts the next view, and learns online from how wrong it was."""

    def __init__(self, geometry: Geometry, parameters: np.ndarray, integral_memory: float = 0.5) -> None:
        """`integral_memory` is the weight of the old value in the integral input."""
        if not 0 <= integral_memory <= 1:
            raise InputError(f"integral memory must be between 0 and 1, not {integral_memory}.")
        self.geometry = geometry
        self.layout = layout = lay_out(geometry)
        if parameters.shape != layout.parameter_slots.shape:
            raise InputError(
                f"This geometry has {len(layout.parameter_slots)} parameters, not {parameters.size}."
            )
        self.view_shape = (geometry.view_px, geometry.view_px, COLOURS)
        hidden = aligned_rows(len(layout.blocks) * geometry.hidden)
        self.network = Network(
            blocks=layout.blocks,
            sources=layout.sources,
            pixel_slots=layout.pixel_slots,
            integral_memory=float(integral_memory),
            weights=aligned_rows(layout.weight_rows),
            steps=np.zeros(1, np.int64),
            values=np.zeros(len(layout.pixel_slots) + hidden.size + 2, np.float32),
            hidden=hidden,
            inputs=aligned_rows(len(layout.sources)),
            prediction=aligned_rows(len(layout.signal_sources)),
            teaches=aligned_rows(len(layout.signal_sources)),
            error=np.zeros(len(layout.pixel_slots), np.float32),
            new_inputs=aligned_rows(layout.blocks["inputs"].max()),
            hidden_steps=aligned_rows(geometry.hidden),
        )
        self.network.weights.ravel()[layout.parameter_slots] = parameters
        self.start_clip()

    @classmethod
    def untrained(cls, geometry: Geometry, rng: np.random.Generator, integral_memory: float = 0.5) -> Pvm:
        """Normal weights of variance 1 / fan-in, and standard normal biases."""
        hidden, layers = geometry.hidden, []
        for unit in lay_out(geometry).units:
            for neurons, fan_in in (hidden, unit.input_size(hidden)), (unit.signal_size(hidden), hidden):
                layer = rng.standard_normal((neurons, fan_in + 1))
                layer[:, :-1] /= np.sqrt(fan_in)
                layers.append(layer.ravel())
        return cls(geometry, np.concatenate(layers), integral_memory)

    def parameters(self) -> np.ndarray:
        """A flat copy. Unit by unit: the hidden layer, then the output layer; each neuron's bias last."""
        return self.network.weights.ravel()[self.layout.parameter_slots]

    @property
    def steps(self) -> int:
        """Views seen since the clip began."""
        return int(self.network.steps[0])

    @property
    def state_bytes(self) -> int:
        """What it keeps between steps besides its weights: each unit's inputs and outputs, in float32."""
        hidden, units = self.geometry.hidden, self.layout.units
        return 4 * sum(unit.input_size(hidden) + hidden + unit.signal_size(hidden) for unit in units)

    def copy(self) -> Pvm:
        """The same weights at the start of a clip."""
        return Pvm(self.geometry, self.parameters(), self.network.integral_memory)

    def start_clip(self) -> None:
        """Forget everything but the weights."""
        net = self.network
        for state in net.steps, net.values, net.hidden, net.inputs, net.prediction, net.error:
            state.fill(0)
        net.values[-1] = 1
        net.teaches.fill(1)

    def see(
        self, view: np.ndarray, rate: float = 0.0, fresh: np.ndarray | None = None, outputs_only: bool = False
    ) -> np.ndarray:
        """Step on a [side, side, 3] view in 0..1, and return what was predicted for it minus the view.

        `fresh` [side, side] weighs each pixel in the loss, so that stale ones can be left out.
        `outputs_only` keeps the hidden layers as they are.
        """
        net = self.network
        net.values[: len(net.error)] = view.ravel()
        net.teaches.ravel()[net.pixel_slots] = 1 if fresh is None else fresh.repeat(COLOURS)
        step(net, float(rate), outputs_only)
        return net.error.reshape(self.view_shape).copy()

    def prediction(self) -> np.ndarray:
        """The view that it expects next."""
        return self.network.prediction.ravel()[self.network.pixel_slots].reshape(self.view_shape)

    def step_cost(self, learning: bool, outputs_only: bool = False) -> tuple[int, int]:
        """Multiply-accumulates and bytes of float32 weight traffic of one step, without any padding."""
        hidden, parameters = self.geometry.hidden, len(self.layout.parameter_slots)
        signals = self.layout.signal_count
        neurons = signals + hidden * len(self.layout.units)
        # Each parameter and activation once, and the derivative, integral and error of each signal value.
        macs, updated = parameters + neurons + 3 * signals, 0
        if learning and outputs_only:
            updated = signals * (hidden + 1)
            macs += 2 * signals  # the logistic's derivative
        elif learning:
            updated = parameters
            macs += 2 * neurons + signals * hidden  # and the way back through the output layer
        return macs + updated, 4 * (parameters + updated)
