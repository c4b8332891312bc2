"""Five machine-learning forecasts from the whole panel, as in `lasso(history, 12, lags=6)`."""

from inspect import Signature, signature
from typing import Any, get_type_hints

from analysis.methods.base import Forecast, History, Method
from analysis.methods.ml.forest import Forest
from analysis.methods.ml.linear import ElasticNet, Lasso, Ridge
from analysis.methods.ml.model import Model
from analysis.methods.ml.network import Network
from analysis.methods.ml.tuning import direct_forecast


def _method(model: type[Model]) -> Method:
    """The model as a function. Its signature lists the settings, which is how commands see them."""

    def forecast(history: History, horizon: int, **settings: Any) -> Forecast:
        return direct_forecast(model(**settings), history, horizon)

    *leading, _ = signature(forecast).parameters.values()
    vars(forecast)["__signature__"] = Signature([*leading, *signature(model).parameters.values()])
    forecast.__annotations__ |= get_type_hints(model)
    forecast.__doc__ = model.__doc__
    return forecast


ridge = _method(Ridge)
lasso = _method(Lasso)
elastic_net = _method(ElasticNet)
random_forest = _method(Forest)
neural_net = _method(Network)
