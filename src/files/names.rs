//! What the name of a file promises of its contents.

use std::path::Path;

/// The extensions of well-known formats. Any other ending, as in `run.v2`, is just part of a name.
const FORMATS: &str = "arrow bin bz2 ckpt csv feather gguf gz h5 hdf5 htm html joblib json jsonl keras mlmodel npy npz ods \
    onnx parquet pb pdf pickle pkl png pt pth safetensors svg tar tflite tsv xls xlsx xz zip zst";

/// The path's extension in lower case, if that names a well-known format.
pub fn format_named_by(path: &Path) -> Option<&'static str> {
    FORMATS.split_whitespace().find(|format| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(format)))
}
