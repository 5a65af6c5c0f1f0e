"""Run a job on ResNet-50 features at 224 px in float32, with logistic regression and cleanlab.

resnet_features.py audit IMAGES LABELS CORRECTED.csv
resnet_features.py train IMAGES LABELS MODEL.npz
resnet_features.py predict IMAGES LABELS MODEL.npz TAGS.csv
"""

import sys

import keras_hub
import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize

from lcr_tf.datasets.hub import locate_hub_weights
from lcr_tf.io import read_images, read_labelled_images

job, image_directory, label_path, file_path = sys.argv[1:5]
image_paths, table = read_labelled_images(image_directory, label_path)
network = keras_hub.models.Backbone.from_preset(str(locate_hub_weights("resnet50").parent))
mean, std = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)
feature_maps = network.predict((read_images(image_paths, 224) - mean) / std, verbose=0)
features, tags = normalize(feature_maps.mean(axis=(1, 2))), table.to_numpy()

if job == "audit":
    from cleanlab.multilabel_classification.filter import find_multilabel_issues_per_class

    model, folds = OneVsRestClassifier(LogisticRegression()), KFold(5, shuffle=True, random_state=0)
    probabilities = cross_val_predict(
        model, features, tags, cv=folds, method="predict_proba", n_jobs=-1
    )
    label_indices = [np.flatnonzero(row).tolist() for row in tags]
    (table ^ find_multilabel_issues_per_class(label_indices, probabilities, n_jobs=1)).to_csv(
        file_path
    )
elif job == "train":
    classifier = LogisticRegressionCV(
        alphas=1 / np.array([0.3, 1, 3, 10]), cv=3, scoring="neg_log_loss"
    )
    models = OneVsRestClassifier(classifier, n_jobs=-1).fit(features, tags).estimators_
    np.savez(
        file_path,
        weights=[model.coef_[0] for model in models],
        biases=[model.intercept_[0] for model in models],
    )
else:
    parameters = np.load(file_path)
    table[:] = features @ parameters["weights"].T + parameters["biases"] > 0
    table.to_csv(sys.argv[5])
