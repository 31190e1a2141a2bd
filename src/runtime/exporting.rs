//! Exporting models to ONNX.

use std::path::Path;
use std::sync::Arc;

use super::Runtime;
use crate::files::{format_named_by, write_bytes};
use crate::metrics::require_level;
use crate::model::{Export, Model};
use crate::notices::warning;
use crate::onnx::PRODUCER_MARK;
use crate::run::belongs_to_run;
use crate::settings::OVERWRITE;
use crate::{Error, Result};

impl Runtime {
    /// The models of one or more targets as an ONNX file. It has an input for each column, and the columns of `predict`
    /// as outputs, with intervals that should hold a share `level` of the truths. Only models of tables can be exported.
    pub fn export(&self, models: &[Arc<Model>], level: f64) -> Result<Vec<u8>> {
        require_level(level)?;
        if models.is_empty() {
            return Err(Error::input("there is no model to export"));
        }
        let mut export = Export::new(models, level)?;
        for model in models {
            self.with_gpu_and_predictor(model, 1, |_, predictor| export.add(&predictor))?;
        }
        let bytes = export.finish()?;
        if let Some(notice) = models.iter().find_map(|model| model.held_rows()) {
            warning!("holds_training_rows", notice);
        }
        Ok(bytes)
    }

    /// Writes an [`export`](Self::export) to a file. Without `overwrite`, it replaces only an earlier export.
    #[doc(hidden)]
    pub fn export_to(&self, models: &[Arc<Model>], level: f64, path: &Path, overwrite: bool) -> Result<()> {
        require_onnx_name(path)?;
        let is_ours = |bytes: Vec<u8>| {
            bytes.is_empty() || String::from_utf8_lossy(&bytes[..bytes.len().min(16)]).contains(PRODUCER_MARK)
        };
        if belongs_to_run(path) || (!overwrite && std::fs::read(path).is_ok_and(|bytes| !is_ours(bytes))) {
            let remedy = format!("give the output another name, or add {OVERWRITE}");
            return Err(Error::input(format!("{} exists, and scant did not export it; {remedy}", path.display())));
        }
        write_bytes(path, &self.export(models, level)?)
    }
}

/// Refuses a name that promises another format.
pub(crate) fn require_onnx_name(path: &Path) -> Result<()> {
    match format_named_by(path) {
        None | Some("onnx") => Ok(()),
        Some(format) => Err(Error::input(format!("{} is named as a .{format} file; end it in .onnx", path.display()))),
    }
}
