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
use crate::data::Chunk;
use crate::model::Model;
use crate::notices::failure;
use crate::report::{PredictionColumns, PredictionTable, SideBySide};
use crate::runtime::{Batcher, Runtime};
use crate::{Error, Result};

pub struct PredictRoutes {
    runtime: Runtime,
    /// One for each target.
    batchers: Vec<Batcher>,
    columns: PredictionColumns,
    /// Only where there are several targets.
    side_by_side: Option<SideBySide>,
    fields: Vec<String>,
    wanted: WantedFields,
    description: Value,
}

impl PredictRoutes {
    pub fn new(runtime: Runtime, models: Vec<Arc<Model>>, columns: PredictionColumns) -> Result<Self> {
        let header = |model: &Model| PredictionTable::new(columns, model).header();
        let headers = models.iter().map(|model| (model.target(), header(model)));
        let side_by_side = (models.len() > 1).then(|| SideBySide::new(headers, columns.cautions));
        let fields = side_by_side.as_ref().map_or_else(|| header(&models[0]), SideBySide::header);
        let description = openapi::describe(&Vec::from_iter(models.iter().map(|model| model.schema())), &fields);
        let schemas = models.iter().map(|model| model.schema());
        let wanted = schemas.flat_map(|schema| needed_fields(schema).into_iter().chain(schema.id.as_deref()));
        let wanted = WantedFields::new(&Vec::from_iter(wanted));
        let batchers = models.into_iter().map(|model| Batcher::new(&runtime, model)).collect::<Result<_>>()?;
        Ok(Self { runtime, batchers, columns, side_by_side, fields, wanted, description })
    }

    fn predict(&self, request: &Request) -> Result<Reply, Refusal> {
        let input = Body::parse(&request.body, self.batchers[0].model.schema(), &self.wanted)?;
        let (mut tables, mut warnings) = (Vec::new(), Vec::new());
        for batcher in &self.batchers {
            let (chunks, own) = input.read(batcher.model.schema())?;
            warnings.extend(Vec::from_iter(own.into_iter().filter(|warning| !warnings.contains(warning))));
            tables.push(self.rows(batcher, chunks)?.into_iter());
        }
        let next_row = || {
            let mut rows = tables.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>()?;
            let row = if let Some(joined) = &self.side_by_side { joined.row(rows) } else { rows.pop()? };
            Some(Map::from_iter(self.fields.iter().cloned().zip(row)))
        };
        let mut reply = json!({ "predictions": Vec::from_iter(std::iter::from_fn(next_row)) });
        if !warnings.is_empty() {
            reply["warnings"] = warnings.into();
        }
        Ok(Reply::json(&reply))
    }

    fn rows(&self, batcher: &Batcher, chunks: Vec<Chunk>) -> Result<Vec<Vec<Value>>> {
        let (layout, mut rows) = (PredictionTable::new(self.columns, &batcher.model), Vec::new());
        for chunk in chunks {
            let answer = batcher.predict(&self.runtime, chunk.examples.clone());
            rows.extend(layout.rows(chunk, answer.inspect_err(report_if_ours)?));
        }
        Ok(rows)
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
