//! The routes of `scant serve`. `input.rs` reads a request's examples, and `openapi.rs` describes the routes.

mod fields;
mod input;
mod openapi;

use std::sync::Arc;

use hyper::{Method, StatusCode};
use serde_json::{Map, Value, json};

use self::fields::WantedFields;
use self::input::{Body, needed_fields};
use super::exchange::{Refusal, Reply, Request, Routes};
use crate::data::Examples;
use crate::model::Model;
use crate::notices::failure;
use crate::report::{Chunks, PredictedRow, PredictedRows, PredictionColumns, PredictionTable};
use crate::runtime::{Batcher, Runtime};
use crate::{Error, Result};

pub struct PredictRoutes {
    runtime: Runtime,
    /// A model and a batcher for each target.
    models: Vec<Arc<Model>>,
    batchers: Vec<Batcher>,
    columns: PredictionColumns,
    fields: Vec<String>,
    wanted: WantedFields,
    description: Value,
}

impl PredictRoutes {
    pub fn new(runtime: Runtime, models: Vec<Arc<Model>>, columns: PredictionColumns) -> Result<Self> {
        let fields = PredictionTable { columns, models: &models }.header();
        let description = openapi::describe(&Vec::from_iter(models.iter().map(|model| model.schema())), &fields);
        let schemas = models.iter().map(|model| model.schema());
        let wanted = schemas.flat_map(|schema| needed_fields(schema).into_iter().chain(schema.id.as_deref()));
        let wanted = WantedFields::new(&Vec::from_iter(wanted));
        let batchers = models.iter().map(|model| Batcher::new(&runtime, model.clone())).collect::<Result<_>>()?;
        Ok(Self { runtime, models, batchers, columns, fields, wanted, description })
    }

    fn predict(&self, request: &Request) -> Result<Reply, Refusal> {
        let body = Body::parse(&request.body, self.models[0].schema(), &self.wanted)?;
        let mut sources = Vec::<Chunks>::new();
        let mut warnings = Vec::new();
        for model in &self.models {
            let (chunks, own) = body.read(model.schema())?;
            warnings.extend(Vec::from_iter(own.into_iter().filter(|warning| !warnings.contains(warning))));
            sources.push(Box::new(chunks.into_iter().map(Ok)));
        }
        let predict = |target: usize, examples: &Examples| {
            self.batchers[target].predict(&self.runtime, examples.clone()).inspect_err(report_if_ours)
        };
        let table = PredictionTable { columns: self.columns, models: &self.models };
        let as_object = |row: PredictedRow| Map::from_iter(self.fields.iter().cloned().zip(table.cells(&row)));
        let rows = PredictedRows::new(&self.models, sources, Box::new(predict)).map(|row| row.map(as_object));
        let mut reply = json!({ "predictions": rows.collect::<Result<Vec<_>>>()? });
        if !warnings.is_empty() {
            reply["warnings"] = warnings.into();
        }
        Ok(Reply::json(&reply))
    }
}

/// Whoever runs the server needs to know of a failure that is not the caller's.
fn report_if_ours(error: &Error) {
    if !error.is_input() {
        failure!("request_failed", error);
    }
}

impl Routes for PredictRoutes {
    const MOST_BODY_BYTES: usize = input::MOST_BYTES;

    fn answer(&self, request: &Request) -> Result<Reply, Refusal> {
        match request.path.as_str() {
            "/predict" => request.require(Method::POST).and_then(|()| self.predict(request)),
            "/health" => request.require(Method::GET).map(|()| Reply::json(&json!({ "status": "ok" }))),
            "/openapi.json" => request.require(Method::GET).map(|()| Reply::json(&self.description)),
            _ => Err(Refusal::new(
                StatusCode::NOT_FOUND,
                "the routes are POST /predict, GET /health and GET /openapi.json",
            )),
        }
    }
}
