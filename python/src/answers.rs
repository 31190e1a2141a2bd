//! Estimates, explanations and exports. Their results cross as JSON.

use std::path::PathBuf;

use pyo3::prelude::*;
use scant::answers::{Parts, Question};
use scant::data::{Reader, ReaderOptions};
use scant::recipes::draw_at_random;
use serde_json::json;

use crate::calls::call;
use crate::data::{Data, without_roles};
use crate::device::Device;
use crate::model::{Model, Stored, to_run};
use crate::source::Source;

/// How many examples are explained between two reports of progress.
const EXPLAINED_AT_ONCE: usize = 16;

/// The level, each example's part, the wanted precision, and the examples that were drawn and that were chosen.
type Asked = (f64, Option<Vec<String>>, Option<f64>, Vec<usize>, Vec<usize>);

/// A device, for what a model can tell besides its predictions.
#[pyclass(frozen, module = "scant._native")]
pub struct Answers(Py<Device>);

#[pymethods]
impl Answers {
    #[new]
    fn new(device: Py<Device>) -> Self {
        Self(device)
    }

    /// The examples of a random sample, of which `count` lack a label.
    #[staticmethod]
    fn draw(listener: &Bound<PyAny>, targets: Vec<PyRef<Data>>, count: usize) -> PyResult<Vec<usize>> {
        let targets = Vec::from_iter(targets.iter().map(|target| target.0.clone()));
        let seed = targets.first().map_or(0, |target| target.1.seed);
        call(listener, move |_| draw_at_random(&Vec::from_iter(targets.iter().map(|target| &target.0)), count, seed))
    }

    fn estimate(&self, listener: &Bound<PyAny>, target: Stored, data: &Data, asked: Asked) -> PyResult<String> {
        let runtime = self.0.get().runtime.clone();
        let run = to_run(&target)?;
        let data = data.0.clone();
        let (level, by, within, drawn, chosen) = asked;
        call(listener, move |caller| {
            let question =
                Question { level, by: by.as_deref().map(Parts::by_cells).transpose()?, within, drawn, chosen };
            Ok(json!(runtime.estimate(&run, &data.0, &question, caller.observer())?).to_string())
        })
    }

    /// A list with an explanation of each example, or null for a file that cannot be read.
    fn explain(
        &self,
        listener: &Bound<PyAny>,
        model: &Model,
        examples: (PyRef<Source>, Option<String>),
        data: Option<&Data>,
    ) -> PyResult<String> {
        let runtime = self.0.get().runtime.clone();
        let model = model.0.clone();
        let source = examples.0.0.clone();
        let options = ReaderOptions { text: examples.1, ..Default::default() };
        let data = data.map(|data| data.0.clone());
        call(listener, move |caller| {
            let schema = without_roles(model.schema().clone());
            let mut reader = runtime.on_its_threads(|| Reader::open(&source, &schema, &options))?;
            let total = reader.examples();
            let done = std::cell::Cell::new(0);
            let keep_going = || caller.advance("explaining", done.get(), total);
            let explainer = runtime.explainer(&model, data.as_ref().map(|data| &data.0), &keep_going)?;
            let mut all = Vec::new();
            while let Some(chunk) = runtime.on_its_threads(|| reader.next().transpose())? {
                for batch in Vec::from_iter(0..chunk.ids.len()).chunks(EXPLAINED_AT_ONCE) {
                    let explanations = explainer.explain(&chunk.examples.select(batch))?.into_iter().zip(batch);
                    all.extend(explanations.map(|(own, &example)| (!chunk.unreadable[example]).then_some(own)));
                    done.set(all.len());
                }
            }
            Ok(json!(all).to_string())
        })
    }

    /// Each column's name and importance. There are none unless the model reads a table.
    fn importances(&self, listener: &Bound<PyAny>, model: &Model) -> PyResult<Vec<(String, f64)>> {
        let runtime = self.0.get().runtime.clone();
        let model = model.0.clone();
        call(listener, move |caller| {
            runtime.explainer(&model, None, &|| caller.advance("explaining", 0, 1))?.importances()
        })
    }

    fn export(
        &self,
        listener: &Bound<PyAny>,
        models: Vec<PyRef<Model>>,
        level: f64,
        path: PathBuf,
        overwrite: bool,
    ) -> PyResult<()> {
        let runtime = self.0.get().runtime.clone();
        let models = Vec::from_iter(models.iter().map(|model| model.0.clone()));
        call(listener, move |_| runtime.export_to(&models, level, &path, overwrite))
    }
}
