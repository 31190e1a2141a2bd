//! One target's model, and the files that models and runs are stored in.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use scant::run::Run;
use serde_json::json;

use crate::calls::{call, exception, parse_json};
use crate::data::Data;

#[pyclass(frozen, module = "scant._native")]
pub struct Model(pub Arc<scant::model::Model>);

/// A model, and the record of its training as JSON.
pub type Stored<'py> = (PyRef<'py, Model>, String);

pub fn to_run((model, record): &Stored) -> PyResult<Run> {
    Run::from_record(model.0.clone(), &parse_json(record)?).map_err(exception)
}

pub fn from_run(run: &Run) -> (Model, String) {
    (Model(run.model().clone()), run.record().to_string())
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, bytes: PyBackedBytes) -> PyResult<Self> {
        py.detach(|| scant::model::Model::from_bytes(&bytes)).map(|model| Self(model.into())).map_err(exception)
    }

    /// A pickle holds the model file, which later releases open too.
    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.to_bytes()).map_err(exception)?,))
    }

    fn schema(&self) -> String {
        json!(self.0.schema()).to_string()
    }

    /// The probability from which a tag is predicted; `None` unless the model predicts tags.
    fn tag_threshold(&self) -> Option<f64> {
        self.0.tag_threshold()
    }

    /// Each target of a run's folder or of a model file.
    #[staticmethod]
    fn open(listener: &Bound<PyAny>, path: PathBuf, is_run: bool) -> PyResult<Vec<(Self, String)>> {
        let without_record = |model: scant::model::Model| (Self(model.into()), "null".into());
        call(listener, move |_| match is_run {
            true => Ok(Run::open(&path)?.iter().map(from_run).collect()),
            false => Ok(scant::model::Model::load_all(&path)?.into_iter().map(without_record).collect()),
        })
    }

    #[staticmethod]
    fn save(
        listener: &Bound<PyAny>,
        targets: Vec<Stored>,
        path: PathBuf,
        is_run: bool,
        overwrite: bool,
    ) -> PyResult<()> {
        let runs = targets.iter().map(to_run).collect::<PyResult<Vec<_>>>()?;
        call(listener, move |_| match is_run {
            true => Run::save(&runs, &path, overwrite),
            false => scant::model::Model::save_all(&Vec::from_iter(runs.iter().map(|run| &**run.model())), &path),
        })
    }

    /// Reads the files that the command line trained a run on.
    #[staticmethod]
    fn training_data(listener: &Bound<PyAny>, target: Stored) -> PyResult<Data> {
        let run = to_run(&target)?;
        call(listener, move |caller| Ok(Data(Arc::new((run.training_data(caller.reading())?, Default::default())))))
    }

    #[staticmethod]
    fn has_learned(target: Stored, data: &Data) -> PyResult<bool> {
        Ok(to_run(&target)?.may_have_learned(&data.0.0))
    }
}
