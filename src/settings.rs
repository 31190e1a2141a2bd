//! The settings that messages name. `format!("give labels with {LABELS}")` spells one as the user's front end does.

use std::fmt;

use crate::notices::spell_setting;

/// A setting's name, which is that of its field in the library's options, and perhaps a value to suggest for it. A value
/// in capitals is a placeholder.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Setting(&'static str, Option<&'static str>);

impl Setting {
    /// The setting with a value that is known only at run time.
    pub fn with(self, value: impl fmt::Display) -> String {
        spell_setting(self.0, Some(&value.to_string()))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell_setting(self.0, self.1))
    }
}

macro_rules! settings {
    (@value) => { None };
    (@value $value:literal) => { Some($value) };
    ($($constant:ident = $name:literal $($value:literal)?,)*) => {
        $(pub(crate) const $constant: Setting = Setting($name, settings!(@value $($value)?));)*
    };
}

settings! {
    ABSTAIN_BELOW = "abstain_below",
    ALPHA = "alpha",
    BATCH = "batch",
    BY = "by",
    CATEGORIES = "categories",
    CLASS = "class",
    CLASSES = "classes",
    CLASS_SHARES = "class_shares",
    COUNT = "count",
    DEVICE = "device",
    DEVICE_CPU = "device" "cpu",
    DEVICE_CPU_AVX2 = "device" "cpu:avx2",
    ENCODER = "encoder",
    ENCODER_DICTIONARY = "encoder" "dictionary",
    ENCODER_QUICK = "encoder" "quick",
    ENCODER_SMALL = "encoder" "small",
    FINE_TUNE = "fine_tune",
    FLIP = "flip",
    FOLDER_CLASSES = "folder_classes",
    FOLDS = "folds",
    FOLDS_5 = "folds" "5",
    FROM = "from",
    GRID = "grid",
    GRID_2 = "grid" "2",
    GROUP = "group",
    HOST = "host",
    ID = "id",
    IGNORE = "ignore",
    IMAGE_SIZE = "image_size",
    KEEP_LABELS = "keep_labels",
    LABELED_BATCH = "labeled_batch",
    LABELS = "labels",
    LABELS_AS_WRITTEN = "labels_as_written",
    LABELS_FILE = "labels" "FILE",
    LABEL_COLUMNS = "label_columns",
    LR = "lr",
    MEMORY = "memory",
    METHOD = "method",
    METHOD_AUTO = "method" "auto",
    METHOD_DKL = "method" "dkl",
    METHOD_GP = "method" "gp",
    METHOD_NN = "method" "nn",
    METHOD_SUPERVISED = "method" "supervised",
    MISSING = "missing",
    NO_FLIP = "no_flip",
    NO_HEADER = "no_header",
    ORDER = "order",
    ORDER_NONE = "order" "none",
    OUTPUT = "output",
    OVERWRITE = "overwrite",
    PORT = "port",
    PRECISION = "precision",
    PRECISION_F16 = "precision" "f16",
    PRETRAINED = "pretrained",
    PRETRAINED_AUTO = "pretrained" "auto",
    PROBABILITIES = "probabilities",
    RANGE = "range",
    REQUIRE = "require",
    SCALE_LINEAR = "scale" "linear",
    SCALE_LOG = "scale" "log",
    SEEDS = "seeds",
    SERIES = "series",
    SHEET = "sheet",
    SORT_INTO = "sort_into",
    SPACE = "space",
    SPLIT_GROUP = "split" "group",
    SPLIT_LATER = "split" "later",
    SPLIT_RANDOM = "split" "random",
    STEPS = "steps",
    TARGET = "target",
    TASK = "task",
    TASK_CLASSIFICATION = "task" "classification",
    TASK_REGRESSION = "task" "regression",
    TASK_TAGS = "task" "tags",
    TEST = "test",
    TEST_DATA = "test" "DATA",
    TEXT = "text",
    TEXT_COLUMN = "text" "COLUMN",
    TIME = "time",
    TOKEN = "token",
    TOP = "top",
    TRUST_LABELS = "trust_labels",
    UNLABELED = "unlabeled",
    WEIGHT_DECAY = "weight_decay",
    WITHIN = "within",
}
