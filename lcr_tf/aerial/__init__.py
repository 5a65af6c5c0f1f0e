"""Multi-label aerial images with wrong labels: LCR (Hua et al.), and the robust recipe."""

from lcr_tf.aerial.tensorflow_logging import import_tensorflow_quietly

import_tensorflow_quietly()

from lcr_tf.aerial.correlation import correlation_matrix
from lcr_tf.aerial.experiments.sweep import noise_sweep
from lcr_tf.aerial.label_embeddings import label_vectors
from lcr_tf.aerial.lcr.estimator import PaperNetwork
from lcr_tf.aerial.lcr.model import LCRModel, load_model
from lcr_tf.aerial.lcr.nadam import ScheduledNadam
from lcr_tf.aerial.metrics import example_f1, hamming_loss, mean_average_precision
from lcr_tf.aerial.networks.backbones import build_backbone
from lcr_tf.aerial.networks.training_config import SCALES, Scale
from lcr_tf.aerial.regularizer import LabelCorrelationRegularizer
from lcr_tf.aerial.tasks.audit import Audit, audit
from lcr_tf.aerial.tasks.evaluation import Evaluation, evaluate
from lcr_tf.aerial.tasks.prediction import predict, predict_map
from lcr_tf.aerial.tasks.tagger import Tagger
from lcr_tf.aerial.tasks.training import train
from lcr_tf.label_noise.injection import corrupt_labels

__all__ = [
    "SCALES",
    "Audit",
    "Evaluation",
    "LCRModel",
    "LabelCorrelationRegularizer",
    "PaperNetwork",
    "Scale",
    "ScheduledNadam",
    "Tagger",
    "audit",
    "build_backbone",
    "correlation_matrix",
    "corrupt_labels",
    "evaluate",
    "example_f1",
    "hamming_loss",
    "label_vectors",
    "load_model",
    "mean_average_precision",
    "noise_sweep",
    "predict",
    "predict_map",
    "train",
]
