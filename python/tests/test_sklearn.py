"""The estimators in scikit-learn's own checks and tools."""

import numpy as np
import pytest
import sklearn
from sklearn.datasets import make_classification, make_regression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from scant import Classifier, Regressor

pytestmark = pytest.mark.filterwarnings("ignore::scant.ScantWarning")


@parametrize_with_checks([Regressor(), Classifier()])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("estimator", "make"), [(Regressor(), make_regression), (Classifier(), make_classification)])
def test_pipelines_and_searches_in_two_processes(estimator, make):
    X, y = make(n_samples=90, n_features=5, random_state=1)
    pipeline = make_pipeline(StandardScaler(), estimator)
    scores = cross_val_score(pipeline, X, y, cv=3, n_jobs=2, error_score="raise")
    assert scores.min() > 0.8 and scores.tolist() == cross_val_score(pipeline, X, y, cv=3).tolist()
    grid = {f"{type(estimator).__name__.lower()}__method": ["linear", "forest"]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2 and search.score(X, y) > 0.8


def test_unlabeled_rows_are_not_scored_and_groups_are_routed(plots):
    X, y, groups = plots.drop(columns="crop"), plots.crop, np.arange(80) // 2
    assert cross_val_score(Regressor(method="linear"), X, y, cv=KFold(3, shuffle=True, random_state=0)).min() > 0.3
    with sklearn.config_context(enable_metadata_routing=True):
        model = Regressor(method="linear").set_fit_request(groups=True)
        cv = GroupKFold(2, shuffle=True, random_state=0)
        done = cross_validate(model, X, y, cv=cv, params={"groups": groups}, return_estimator=True, return_indices=True)
    rows = done["indices"]["train"][0]
    with_groups, without = (Regressor(method="linear").fit(X.iloc[rows], y[rows], it) for it in (groups[rows], None))
    assert done["estimator"][0].held_out_ == with_groups.held_out_ != without.held_out_
