//! The OpenAPI description of a server, with the columns and the classes of its own model.

use serde_json::{Map, Value, json};

use super::input::{MOST_BYTES, MOST_ROWS};
use crate::data::{Column, ColumnKind, Payload, Schema, Task};

/// Takes the schema of each target, and the `fields` of a prediction.
pub fn describe(schemas: &[&Schema], fields: &[String]) -> Value {
    let json_of = |description: &str, schema| json!({ "description": description, "content": json_content(schema) });
    let object =
        |name: &str, schema: Value| json!({ "type": "object", "required": [name], "properties": { name: schema } });
    let error = |description: &str| json_of(description, object("error", json!({ "type": "string" })));
    let prediction = Map::from_iter(fields.iter().map(|name| (name.clone(), answer_field(name, schemas))));
    let prediction = json!({ "type": "object", "required": fields, "properties": prediction });
    let mut answer = object("predictions", json!({ "type": "array", "items": prediction }));
    answer["properties"]["warnings"] = json!({ "type": "array", "items": { "type": "string" } });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "scant serve", "version": env!("CARGO_PKG_VERSION") },
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
        "security": [{}, { "token": [] }],
        "paths": {
            "/predict": { "post": {
                "operationId": "predict",
                "summary": "One prediction for each example, in order",
                "requestBody": { "required": true, "content": body(schemas) },
                "responses": {
                    "200": json_of("The predictions, and any warnings about how the input was read", answer),
                    "413": error(&format!("Over {} MiB, or over {MOST_ROWS} examples", MOST_BYTES >> 20)),
                    "4XX": error("The field that is wrong, and why"),
                    "503": error("Too many requests are waiting"),
                },
            } },
            "/health": { "get": {
                "operationId": "health",
                "summary": "Whether the server is up",
                "responses": { "200": json_of("It is", object("status", json!({ "const": "ok" }))) },
            } },
            "/openapi.json": { "get": {
                "operationId": "describe",
                "summary": "This description",
                "responses": { "200": json_of("An OpenAPI document", json!({ "type": "object" })) },
            } },
        },
    })
}

fn json_content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn body(schemas: &[&Schema]) -> Value {
    let list = |name: &str, items: Value| {
        let list = json!({ "type": "array", "maxItems": MOST_ROWS, "items": items });
        json!({ "type": "object", "required": [name], "additionalProperties": false, "properties": { name: list } })
    };
    let mut fields = Map::new();
    for schema in schemas {
        match schema.input.payload() {
            Payload::Cells(columns) => {
                fields.extend(columns.iter().map(|column| (column.name.clone(), cell(column))));
                fields.extend(
                    schema
                        .input
                        .text_columns()
                        .iter()
                        .map(|name| (name.clone(), json!({ "type": ["string", "null"] }))),
                );
            }
            Payload::Strings(field) => _ = fields.insert(field.into(), json!({ "type": "string" })),
            Payload::File { media_type, .. } => return json!({ media_type: {}, "application/octet-stream": {} }),
        }
    }
    let rows =
        list("rows", json!({ "type": "object", "required": Vec::from_iter(fields.keys()), "properties": fields }));
    match schemas[0].input.payload() {
        Payload::Strings(_) => json_content(json!({ "oneOf": [list("texts", json!({ "type": "string" })), rows] })),
        Payload::Cells(_) | Payload::File { .. } => json_content(rows),
    }
}

fn cell(column: &Column) -> Value {
    match &column.kind {
        ColumnKind::Number => json!({ "type": ["number", "null"] }),
        ColumnKind::Boolean => json!({ "type": ["boolean", "null"] }),
        ColumnKind::Date { .. } => json!({ "type": ["string", "null"], "format": "date" }),
        ColumnKind::Category(levels) => json!({ "type": ["string", "null"], "examples": levels }),
    }
}

fn answer_field(name: &str, schemas: &[&Schema]) -> Value {
    let names_class = |schema: &&&Schema| {
        let prefix = schema.target.as_ref().filter(|_| schemas.len() > 1).map_or(String::new(), |it| format!("{it}_"));
        name.strip_prefix(&(prefix + "prediction")).is_some_and(|rank| rank.chars().skip(1).all(char::is_numeric))
    };
    let schema = schemas.iter().find(names_class);
    match (name, schema.and_then(|schema| schema.classes.as_ref())) {
        ("id" | "caution", _) => json!({ "type": "string" }),
        ("status", _) => json!({ "enum": ["ok", "unfamiliar", "abstained"] }),
        (_, Some(tags)) if schema.is_some_and(|schema| schema.task() == Task::Tags) => {
            json!({ "type": ["string", "null"], "description": "Tags joined by |, or [] for none", "examples": tags })
        }
        (_, Some(classes)) => json!({ "enum": Vec::from_iter(classes.iter().map(Some).chain([None])) }),
        (_, None) => json!({ "type": ["number", "null"] }),
    }
}
