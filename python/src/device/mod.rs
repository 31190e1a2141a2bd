//! A `Runtime`, and all that Python asks of it.
//!
//! Even reading happens on the runtime's threads. A process that Python has forked has lost the threads of rayon's
//! global pool, but can open a runtime of its own.

mod rounds;

use std::num::NonZero;
use std::sync::Arc;

use pyo3::prelude::*;
use scant::data::{Reader, ReaderOptions, load_for_space};
use scant::gpu::GpuOptions;
use scant::notices::{Level, Notice};
use scant::recipes::{Request, Round, design, share_between_targets};
use scant::runtime::Runtime;
use serde_json::Value;

use self::rounds::{GivenTarget, Requirements, Targets, design_as_json, prospects_as_json};
use crate::calls::call;
use crate::data::{Data, ReadRequest, Reading, groups_of, without_roles};
use crate::model::{Model, Stored, from_run, to_run};
use crate::source::Source;

#[pyclass(frozen, module = "scant._native")]
pub struct Device {
    pub runtime: Arc<Runtime>,
    process: u32,
}

impl Drop for Device {
    /// Closing waits for the runtime's thread, which a forked process does not have.
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.runtime.clone());
        }
    }
}

#[pymethods]
impl Device {
    #[new]
    fn new(listener: &Bound<PyAny>, name: Option<String>, threads: Option<NonZero<usize>>) -> PyResult<Self> {
        let mut options = GpuOptions::default();
        (options.device, options.threads) = (name, threads);
        Ok(Self { runtime: call(listener, |_| Runtime::open(options))?.into(), process: std::process::id() })
    }

    fn read(&self, listener: &Bound<PyAny>, reading: Reading, requirements: Option<&Requirements>) -> PyResult<Data> {
        let ReadRequest { source, mut reading, options, pretrained, target, groups, ids } = reading.into_request()?;
        let runtime = self.runtime.clone();
        let space = requirements.and_then(|it| it.0.space.clone());
        reading.ignore.extend(requirements.iter().flat_map(|it| it.0.unbounded_results.iter().cloned()));
        call(listener, move |caller| {
            reading.progress = Some(caller.reading());
            let (mut data, options) = match space {
                Some(space) => (runtime.on_its_threads(|| load_for_space(&source, &reading, &space))?, options),
                None => runtime.load(&source, &reading, &options, pretrained.as_deref())?,
            };
            data.schema.target = target;
            data.groups = groups.map(|groups| groups_of(&data, groups, &ids));
            Ok(Data(Arc::new((data, options))))
        })
    }

    fn train(&self, listener: &Bound<PyAny>, targets: Vec<PyRef<Data>>) -> PyResult<Vec<(Model, String)>> {
        let runtime = self.runtime.clone();
        let targets = Vec::from_iter(targets.iter().map(|it| it.0.clone()));
        call(listener, move |caller| {
            let mut targets = Vec::from_iter(targets.iter().map(|target| (**target).clone()));
            share_between_targets(&mut targets)?;
            let runs = targets.iter().map(|(data, options)| runtime.train(data, options, caller.observer()));
            runs.map(|run| Ok(from_run(&run?))).collect()
        })
    }

    /// For each example the probabilities, or the mean, the standard deviation and the interval, all as float64; then
    /// its caution; and the warnings about all examples. A file that cannot be read gets NaN.
    fn predict(
        &self,
        listener: &Bound<PyAny>,
        model: &Model,
        examples: (PyRef<Source>, Option<String>),
        level: f64,
    ) -> PyResult<(Vec<u8>, Vec<String>, Vec<String>)> {
        let runtime = self.runtime.clone();
        let model = model.0.clone();
        let (source, text) = (examples.0.0.clone(), examples.1);
        call(listener, move |caller| {
            let schema = without_roles(model.schema().clone());
            let options = ReaderOptions { text, ..Default::default() };
            let reader = runtime.on_its_threads(|| Reader::open(&source, &schema, &options))?;
            let mut reader = reader.for_slow_encoder(model.is_slow_on_texts());
            let total = reader.examples();
            let chunks = std::iter::from_fn(|| runtime.on_its_threads(|| reader.next().transpose()).transpose());
            let mut rows = runtime.predict_rows(std::slice::from_ref(&model), vec![Box::new(chunks)], total)?;
            let mut bytes = Vec::new();
            let mut cautions = Vec::new();
            for row in rows.by_ref() {
                let row = row?;
                let numbers = row.answers[0].numbers(&model, level).into_iter();
                bytes.extend(numbers.flat_map(|it| if row.is_unreadable { f64::NAN } else { it }.to_ne_bytes()));
                let caution = row.caution().map_or(String::new(), ToString::to_string);
                cautions.push(if row.is_unreadable { "the file cannot be read".into() } else { caution });
                caller.advance("predicting", cautions.len(), total)?;
            }
            let in_words = |notice: Notice| match notice.code {
                "doubtful_predictions" => Some(format!("{notice}; cautions(X) says which")),
                _ => (notice.level > Level::Note).then(|| notice.to_string()),
            };
            Ok((bytes, cautions, rows.notices().into_iter().filter_map(in_words).collect()))
        })
    }

    fn suggest(
        &self,
        listener: &Bound<PyAny>,
        data: &Data,
        model: Option<&Model>,
        count: usize,
        class: Option<String>,
    ) -> PyResult<Vec<usize>> {
        let runtime = self.runtime.clone();
        let target = data.0.clone();
        let model = model.map(|model| model.0.clone());
        call(listener, move |caller| {
            let (data, options) = &*target;
            let class = class.as_deref();
            let model = model.as_deref();
            let request =
                Request { count, class, model, pretrained: options.pretrained.as_deref(), seed: options.seed };
            let picks = runtime.suggest(data, request, caller.observer())?;
            Ok(picks.iter().map(|pick| pick.example).collect())
        })
    }

    /// Reads the bounds in `texts` and in any `space`, for data that has these `targets`.
    fn requirements(
        &self,
        listener: &Bound<PyAny>,
        reading: Reading,
        targets: Vec<String>,
        texts: Vec<String>,
        space: Option<&Source>,
    ) -> PyResult<Requirements> {
        let ReadRequest { source, reading, .. } = reading.into_request()?;
        let runtime = self.runtime.clone();
        let space = space.map(|space| space.0.clone());
        call(listener, move |_| {
            let space = space.as_ref().map(scant::data::Space::read).transpose()?;
            let read = || scant::data::Requirements::read(&source, &reading, &targets, &texts, space);
            Ok(Requirements(runtime.on_its_threads(read)?.into()))
        })
    }

    /// The picks of a round and what is expected of them, as JSON. With a space, they are new rows.
    fn optimise(
        &self,
        listener: &Bound<PyAny>,
        lead: &Data,
        targets: Vec<GivenTarget>,
        requirements: Option<&Requirements>,
        count: usize,
    ) -> PyResult<String> {
        let runtime = self.runtime.clone();
        let lead = Data(lead.0.clone());
        let targets = Targets::new(targets);
        let requirements = requirements.map(|it| it.0.clone()).unwrap_or_default();
        call(listener, move |caller| {
            let pick = |round: Round| match &requirements.space {
                Some(space) => {
                    let made = runtime.on_its_threads(|| design(&lead.0.0, space, round, &mut caller.observer()))?;
                    Ok(design_as_json(&made))
                }
                None => Ok(prospects_as_json(&runtime.optimise(round, caller.observer())?)),
            };
            targets.in_round(&lead, &requirements, count, pick)
        })
    }

    /// Each label's example, the label that the others suggest, and its score; the likeliest to be wrong first.
    fn audit(&self, listener: &Bound<PyAny>, target: Stored, data: &Data) -> PyResult<Vec<(usize, String, f64)>> {
        let runtime = self.runtime.clone();
        let run = to_run(&target)?;
        let data = data.0.clone();
        call(listener, move |caller| {
            let suspects = runtime.audit(&run, &data.0, caller.observer())?.into_iter();
            let as_text = |guess: Value| guess.as_str().map_or_else(|| guess.to_string(), String::from);
            Ok(suspects.map(|suspect| (suspect.example, as_text(suspect.suggested), suspect.score)).collect())
        })
    }

    /// Each target comes with its training data and its test data, where there are any.
    fn report(
        &self,
        listener: &Bound<PyAny>,
        targets: Vec<(Stored, Option<PyRef<Data>>, Option<Reading>)>,
    ) -> PyResult<String> {
        let runtime = self.runtime.clone();
        let own = |(target, data, test): (Stored, Option<PyRef<Data>>, Option<Reading>)| {
            Ok((to_run(&target)?, data.map(|data| data.0.clone()), test.map(Reading::into_request).transpose()?))
        };
        let targets = targets.into_iter().map(own).collect::<PyResult<Vec<_>>>()?;
        call(listener, move |_| {
            let sections = targets.iter().map(|(run, data, test)| {
                let open = |ReadRequest { source, reading, .. }: &ReadRequest| {
                    let labels = reading.labels.clone();
                    let text = reading.text.clone();
                    let options = ReaderOptions { with_labels: true, labels, text, ..Default::default() };
                    let schema = without_roles(run.model().schema().clone());
                    runtime.on_its_threads(|| Reader::open(source, &schema, &options))
                };
                Ok((run, data.as_ref().map(|data| &data.0), test.as_ref().map(open).transpose()?))
            });
            Ok(runtime.report_on(sections.collect::<scant::Result<_>>()?)?.0)
        })
    }
}
