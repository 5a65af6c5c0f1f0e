"""Map a whole scene with a grid-searched RBF SVM: grid_svm.py CUBE.npy TRUTH.npy MAP.npy"""

import sys

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

cube, ground_truth = np.load(sys.argv[1]), np.load(sys.argv[2])
grid = {"svc__C": np.logspace(0, 4, 5), "svc__gamma": np.logspace(-2, 1, 5) / cube.shape[2]}
folds = StratifiedKFold(5, shuffle=True, random_state=0)
search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=folds, n_jobs=-1)
search.fit(cube[ground_truth > 0], ground_truth[ground_truth > 0])
blocks = np.array_split(cube.reshape(ground_truth.size, -1), 64)
classes = Parallel(-1, prefer="threads")(delayed(search.predict)(block) for block in blocks)
np.save(sys.argv[3], np.concatenate(classes).reshape(ground_truth.shape))
