"""What the estimators take from scikit-learn where it is installed, and what stands in for that where it is not."""

from dataclasses import dataclass, fields
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

__all__ = ["BaseEstimator", "ClassifierMixin", "NotFittedError", "RegressorMixin"]

if not TYPE_CHECKING and find_spec("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import NotFittedError
else:

    class NotFittedError(ValueError, AttributeError):
        """The estimator was used before `fit`."""

    class ClassifierMixin:
        pass

    class RegressorMixin:
        pass

    @dataclass(eq=False, repr=False)
    class BaseEstimator:
        def get_params(self, deep: bool = True) -> dict[str, Any]:
            """The arguments that it was made with."""
            return {field.name: getattr(self, field.name) for field in fields(self)}

        def set_params(self, **params: Any) -> Self:
            """Changes some of those arguments."""
            if unknown := params.keys() - self.get_params().keys():
                raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
            vars(self).update(params)
            return self

        def __repr__(self) -> str:
            given = [field.name for field in fields(self) if getattr(self, field.name) is not field.default]
            return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"

        if TYPE_CHECKING:

            def __sklearn_tags__(self) -> Any: ...
