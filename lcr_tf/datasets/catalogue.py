"""The files, download URLs, hashes and credit of each data set."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """One URL from which a `Part` can be downloaded.

    Attributes
    ----------
    url : str
        The URL of the file, or of a zip archive that contains it.
    hash : str or None
        The SHA-256 digest of the download, or its MD5 digest with the prefix ``md5:``. If it is
        None, `member_hash` is required.
    member : str or None, default None
        For a zip archive, the file or directory to extract.
    member_hash : str or None, default None
        The SHA-256 digest of `member`, which must then be a file.
    """

    url: str
    hash: str | None
    member: str | None = None
    member_hash: str | None = None

    @property
    def file_name(self) -> str:
        """The last component of `url`."""
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Part:
    """One file or directory of a data set.

    Attributes
    ----------
    path : str
        Its path, relative to ``LCR_TF_DATA`` or the cache directory.
    sources : tuple of Source
        Its mirrors, in the order in which they are tried.
    other_paths : tuple of str, default ()
        Relative paths of local files that are accepted instead of `path`.
    """

    path: str
    sources: tuple[Source, ...]
    other_paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """An entry of `DATASETS`.

    Attributes
    ----------
    description : str
        A one-line description of the content.
    credit : str
        The authors or provider.
    parts : dict of str to Part
        The files and directories by role, such as "images" and "labels".
    """

    description: str
    credit: str
    parts: dict[str, Part]

    @property
    def title(self) -> str:
        """The description and the credit, as reports show them."""
        return f"{self.description} ({self.credit})"


_HUB_URL = "https://huggingface.co"
_GITHUB_URL = "https://raw.githubusercontent.com"
_EHU_URL = "https://www.ehu.eus/ccwintco/uploads"

_UCM_IMAGES = Part(
    "ucm/UCMerced_LandUse/Images",
    tuple(
        Source(
            f"{base_url}/UCMerced_LandUse.zip",
            "06c539ef28703a58fb07bd2837991ac7c48b813b00bb12ac197efd813a18daeb",
            member="UCMerced_LandUse/Images",
        )
        for base_url in (
            f"{_HUB_URL}/datasets/torchgeo/ucmerced/resolve"
            "/7c5ef3454d9b1cccfa7ccde0c01fc8f00a45909a",
            "http://weegee.vision.ucmerced.edu/datasets",
        )
    ),
)
_UCM_LABELS_SHA256 = "5c4ac04c3aaf6972db8aafbca398d29c06cd1bf83eaea990f2b44fe22d184c67"
_UCM_LABELS = Part(
    "ucm/LandUse_Multilabeled.txt",
    (
        Source(
            f"{_GITHUB_URL}/anandcu3/Federated-Learning-for-Remote-Sensing/HEAD/multilabels"
            "/LandUse_Multilabeled.txt",
            _UCM_LABELS_SHA256,
        ),
        Source(
            "http://bigearth.eu/assets/docs/multilabels.zip",
            None,
            member="LandUse_Multilabeled.txt",
            member_hash=_UCM_LABELS_SHA256,
        ),
    ),
)
_GLOVE = Part(
    "glove/glove.6B.300d.txt",
    (
        Source(
            f"{_HUB_URL}/stanfordnlp/glove/resolve/main/glove.6B.zip",
            "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
            member="glove.6B.300d.txt",
        ),
        Source(
            "https://nlp.stanford.edu/data/glove.6B.zip",
            "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
            member="glove.6B.300d.txt",
        ),
    ),
    other_paths=("glove/glove.6B.300d.subset.txt",),
)
_KSC_SHA256 = "b1ad011cfdb65c853e4f9f6108ca4774467d87f90a5c23b74ff3a2984a3b4786"
_KSC_CUBE = Part(
    "ksc/KSC.mat",
    (
        Source("http://www.ehu.eus/ccwintco/uploads/2/26/KSC.mat", _KSC_SHA256),
        Source(
            "https://media.githubusercontent.com/media/cu4oral6/hsi_datasets_unmixing/main"
            "/Kennedy_Space_Center/raw/KSC.mat",
            _KSC_SHA256,
        ),
    ),
)
_KSC_TRUTH = Part(
    "ksc/KSC_gt.mat",
    (
        Source(
            "http://www.ehu.eus/ccwintco/uploads/a/a6/KSC_gt.mat",
            "a1d6ab9293691006bd4d9742d1a1e1c141b1aaa5fbc5fa128b33c1d09038510b",
        ),
    ),
    other_paths=("ksc/KSC_gt_v73.mat",),
)
_KSC_TEN_CLASSES = Part(
    "ksc/testKSC1.mat",
    (
        Source(
            f"{_GITHUB_URL}/IPL-UV/altoolbox/864faa078fc1d13315c5ad8103fcc94acbd0e09c/testKSC1.mat",
            "6360da48361d8e4101512611dfdce98c1fe4742eb945cdbc8b0f0a8f0a99e95e",
        ),
    ),
)
_INDIAN_PINES_CUBE = Part(
    "indian_pines/Indian_pines_corrected.mat",
    (
        Source(
            f"{_EHU_URL}/6/67/Indian_pines_corrected.mat",
            "ec2f8808710919d566f70f0d4aa885aae1ddfd42b734aba71c5e12ca65450939",
        ),
    ),
)
_INDIAN_PINES_TRUTH = Part(
    "indian_pines/Indian_pines_gt.mat",
    (
        Source(
            f"{_EHU_URL}/c/c4/Indian_pines_gt.mat",
            "65c4687a8ab04f6da4789799bc3bc4f6e88bccac3ed6a2e6ae367e5e6b9e429c",
        ),
    ),
)
_RESNET152_FILE_NAME = "resnet152_weights_tf_dim_ordering_tf_kernels_notop.h5"
_RESNET152 = Part(
    f"resnet152/{_RESNET152_FILE_NAME}",
    (
        Source(
            "https://storage.googleapis.com/tensorflow/keras-applications/resnet"
            f"/{_RESNET152_FILE_NAME}",
            "md5:ee4c566cf9a93f14d82f913c2dc6dd0c",  # the only hash that Keras publishes
        ),
    ),
)

DATASETS = {
    "ucm": Dataset(
        "UC Merced: 2,100 aerial images with 17 labels",
        "Images: Yang and Newsam 2010, from USGS imagery. "
        "Labels: Chaudhuri, Demir, Chaudhuri and Bruzzone 2018",
        {"images": _UCM_IMAGES, "labels": _UCM_LABELS},
    ),
    "ksc": Dataset(
        "Kennedy Space Center: the whole scene, 13 classes, 5,211 labelled pixels",
        "NASA AVIRIS",
        {"cube": _KSC_CUBE, "truth": _KSC_TRUTH},
    ),
    "ksc-10": Dataset(
        "Ten-class part of KSC: 3,784 pixels with no positions, not the paper's 13-class scene",
        "NASA AVIRIS, through IPL-UV's altoolbox",
        {"table": _KSC_TEN_CLASSES},
    ),
    "indian-pines": Dataset(
        "Indian Pines: the whole scene, 16 classes, 10,249 labelled pixels",
        "Purdue University",
        {"cube": _INDIAN_PINES_CUBE, "truth": _INDIAN_PINES_TRUTH},
    ),
    "glove": Dataset(
        "GloVe 6B word vectors, 300 dimensions",
        "Pennington, Socher and Manning 2014",
        {"vectors": _GLOVE},
    ),
    "resnet152": Dataset(
        "ImageNet weights of ResNet-152",
        "He, Zhang, Ren and Sun 2016, through Keras Applications",
        {"weights": _RESNET152},
    ),
}
