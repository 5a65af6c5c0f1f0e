"""Nadam with Dozat's momentum schedule, as implemented in TensorFlow 1.12."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops


@keras.saving.register_keras_serializable("lcr_tf")
class ScheduledNadam(keras.optimizers.Optimizer):
    """Optimize with Adam, Nesterov momentum and a slow momentum warm-up, as Hua et al. do.

    At step t = 1, 2, ... with gradient g::

        μ(t) = β₁ (1 − ½ · 0.96^(schedule_decay · t))        Π(t) = μ(1) ⋯ μ(t)
        m ← β₁ m + (1 − β₁) g                                v ← β₂ v + (1 − β₂) g²
        m̄ = (1 − μ(t)) g / (1 − Π(t)) + μ(t + 1) m / (1 − Π(t + 1))
        θ ← θ − learning_rate · m̄ / (√(v / (1 − β₂ᵗ)) + ε)

    The defaults are those of TensorFlow 1.12, and give μ(100) = 0.457. `keras.optimizers.Nadam` is
    the case ``schedule_decay=1``, which gives 0.892.

    Parameters
    ----------
    learning_rate : float, default 0.002
        The step size.
    beta_1 : float, default 0.9
        The decay rate β₁ of the first moment m.
    beta_2 : float, default 0.999
        The decay rate β₂ of the second moment v.
    epsilon : float, default 1e-7
        The constant ε that keeps the denominator positive.
    schedule_decay : float, default 0.004
        The rate at which μ(t) rises from β₁ / 2 to β₁.
    **kwargs
        Passed to `keras.optimizers.Optimizer`.

    References
    ----------
    - Dozat (2016). Incorporating Nesterov momentum into Adam.
    """

    def __init__(
        self,
        learning_rate: float = 0.002,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        schedule_decay: float = 0.004,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.schedule_decay = schedule_decay

    def build(self, variables: Sequence[keras.Variable]) -> None:
        """Create m and v for each variable, and then Π. Saved models depend on this order.

        Parameters
        ----------
        variables : sequence of keras.Variable
            The variables to optimize.
        """
        if self.built:
            return
        super().build(variables)
        self._first_moments, self._second_moments = self.add_optimizer_variables(
            variables, ["mean", "square"]
        )
        self._momentum_product = self.add_variable(
            (), "ones", aggregation="only_first_replica", name="momentum_product"
        )
        self._index_by_variable_id = {
            _get_variable_id(variable): index for index, variable in enumerate(variables)
        }

    def compute_momentum(self, step: Any) -> Any:
        """Compute the momentum μ(t).

        Parameters
        ----------
        step : float or scalar tensor
            The step t, counted from 1.

        Returns
        -------
        scalar tensor
            The momentum.
        """
        return self.beta_1 * (1 - 0.5 * ops.power(0.96, self.schedule_decay * step))

    def apply(self, grads: Sequence[Any], trainable_variables: Sequence[Any] | None = None) -> None:
        """Compute the coefficients of this step, update the variables, and advance Π.

        Parameters
        ----------
        grads : sequence of tensor
            One gradient per variable.
        trainable_variables : sequence of keras.Variable, optional
            The variables to update. By default, those passed to `build`.
        """
        if len(grads) == 0:
            return
        if trainable_variables is not None:
            trainable_variables = list(trainable_variables)
            self.build(trainable_variables)
        elif not self.built:
            raise ValueError("`trainable_variables` is required before `build`, got None.")
        iteration = self.iterations + 1
        step = ops.cast(iteration, self._momentum_product.dtype)
        momentum, next_momentum = self.compute_momentum(step), self.compute_momentum(step + 1)
        product = self._momentum_product * momentum
        # Computed once for all variables, which keeps the graph of a deep network small.
        self._step_coefficients = (
            self.learning_rate * (1 - momentum) / (1 - product),
            self.learning_rate * next_momentum / (1 - product * next_momentum),
            1 / (1 - ops.power(self.beta_2, step)),
        )
        super().apply(grads, trainable_variables)
        if self.gradient_accumulation_steps:  # only some calls complete a step
            is_step_complete = ops.equal(self.iterations, iteration)
            product = ops.where(is_step_complete, product, self._momentum_product)
        self.assign(self._momentum_product, product)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        """Update one variable and its moments, with the coefficients that `apply` computed.

        Parameters
        ----------
        gradient : tensor
            The gradient g.
        variable : tf.Variable
            The variable θ.
        learning_rate : scalar tensor
            Unused, because the coefficients include it.
        """
        gradient_weight, moment_weight, bias_correction = (
            ops.cast(coefficient, variable.dtype) for coefficient in self._step_coefficients
        )
        gradient = ops.cast(ops.convert_to_tensor(gradient, sparse=False), variable.dtype)
        index = self._index_by_variable_id[_get_variable_id(variable)]
        m = self.beta_1 * self._first_moments[index] + (1 - self.beta_1) * gradient
        v = self.beta_2 * self._second_moments[index] + (1 - self.beta_2) * gradient * gradient
        self.assign(self._first_moments[index], m)
        self.assign(self._second_moments[index], v)
        numerator = gradient_weight * gradient + moment_weight * m
        self.assign_sub(variable, numerator / (ops.sqrt(bias_correction * v) + self.epsilon))

    def get_config(self) -> dict[str, Any]:
        """Return the constructor's arguments, for serialization."""
        return super().get_config() | {
            "beta_1": self.beta_1,
            "beta_2": self.beta_2,
            "epsilon": self.epsilon,
            "schedule_decay": self.schedule_decay,
        }


def _get_variable_id(variable: keras.Variable | tf.Variable) -> int:
    """Return one ID for a Keras variable, its `tf.Variable`, and its per-replica components."""
    if isinstance(variable, keras.Variable):
        variable = variable.value
    return id(tf.distribute.get_strategy().extended.value_container(variable))
