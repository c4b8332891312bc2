"""A random forest that is grown once and pruned to every candidate."""

from dataclasses import dataclass

import numpy as np

from analysis.methods.base import SettingError
from analysis.methods.ml.model import Fit, Grid, Model, Rows, Values, combinations

LEAF_SIZE = 5
ROW_SHARE = 0.5
"""Each tree draws this share of the rows, with replacement."""


@dataclass(frozen=True, kw_only=True)
class Forest(Model):
    """A random forest (Breiman 2001), each of whose splits sees a share of the predictors.

    A limit on depth or node size decides only whether a node splits, never where. So a tree under
    any such limit is the top of the tree grown under the loosest.
    """

    depths: Values = (2, 4, 6, 12)
    split_sizes: Values = (40, 20, 10)
    trees: int = 100
    tuning_trees: int = 40
    predictor_share: float = 0.1

    def grid(self) -> Grid:
        grid = combinations(depth=self.depths, split_size=self.split_sizes)
        if any(value % 1 for candidate in grid for value in candidate.values()):
            raise SettingError("depths and split_sizes must be whole numbers.")
        if not 0 < self.predictor_share <= 1:
            raise SettingError("predictor_share must be above 0 and at most 1.")
        return grid

    def fit(self, rows: Rows, grid: Grid, seed: int, final: bool) -> Fit:
        from sklearn import config_context
        from sklearn.tree import DecisionTreeRegressor

        depths = np.array([[int(candidate["depth"])] for candidate in grid])
        sizes = np.array([[int(candidate["split_size"])] for candidate in grid])
        train = np.asfortranarray(rows.train, dtype=np.float32)
        test = np.ascontiguousarray(rows.test, dtype=np.float32)
        (target,) = rows.targets
        random = np.random.RandomState(seed)
        grower = DecisionTreeRegressor(
            max_depth=int(depths.max()),
            min_samples_split=max(2, int(sizes.min())),
            min_samples_leaf=LEAF_SIZE,
            max_features=float(self.predictor_share),
            random_state=random,
        )
        trees = self.trees if final else self.tuning_trees
        total = np.zeros((len(grid), len(test)))
        # These are `RandomForestRegressor`'s draws, so the unpruned forest can be checked on it.
        for tree_seed in random.randint(np.iinfo(np.int32).max, size=trees):
            random.seed(tree_seed)
            drawn = random.randint(len(train), size=int(ROW_SHARE * len(train)))
            random.seed(tree_seed)
            counts = np.bincount(drawn, minlength=len(train)).astype(float)
            with config_context(skip_parameter_validation=True):
                tree = grower.fit(train, target, counts, check_input=False).tree_
            splits = (
                (tree.children_left >= 0)
                & (tree.compute_node_depths() <= depths)  # The root has depth 1.
                & (tree.n_node_samples >= sizes)
            )
            # Each row's nodes are stored from the root down: it stops after those that split.
            routes = tree.decision_path(test)
            starts = routes.indptr[:-1]
            passed = np.add.reduceat(splits[:, routes.indices], starts, axis=1, dtype=int)
            total += tree.value[routes.indices[starts + passed], 0, 0]
        return Fit(total[:, None] / trees)
