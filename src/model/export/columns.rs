//! The inputs of an ONNX file, which are a table's raw columns.

use crate::data::{Column, ColumnKind, name_patterns};
use crate::model::saved::Model;
use crate::onnx::{Attribute, Element, Graph, Value};

use crate::{Error, Result};

/// Declares an input for each column. Gives their cells as [`Rows`](crate::data::Rows) would hold them.
pub(super) fn cells<'g>(graph: &'g Graph, model: &Model) -> Result<Value<'g>> {
    let marks = Vec::from_iter(model.schema.style.missing.iter().filter_map(|mark| mark.parse::<f64>().ok()));
    let cells = |Column { name, kind }: &Column| {
        let input = |element, description| graph.input(name, element, description).map(|it| it.reshaped(&[0, 1]));
        let numbers = match kind {
            ColumnKind::Number => input(Element::Double, "a number; NaN if missing")?,
            ColumnKind::Boolean => input(Element::Double, "1 for true and 0 for false; NaN if missing")?,
            ColumnKind::Date { .. } => input(Element::Double, "a date, in seconds since 1970 in UTC; NaN if missing")?,
            ColumnKind::Category(names) => {
                return Ok(level(input(Element::String, "a category; empty if missing")?, names));
            }
        };
        Ok(marks.iter().fold(numbers, |numbers, &mark| numbers.equals(mark).select(f64::NAN, numbers)))
    };
    let columns = model.schema.input.columns().iter().map(cells).collect::<Result<Vec<_>>>()?;
    if columns.is_empty() {
        return Err(Error::input("the model reads no column; train it again"));
    }
    Ok(Value::joined(&columns, 1))
}

/// The index of each text among the `names`, or NaN.
fn level<'g>(texts: Value<'g>, names: &[String]) -> Value<'g> {
    let matches = |pattern: &String| texts.apply("RegexFullMatch", &[], vec![Attribute::of_text("pattern", pattern)]);
    // A last column that matches every text stands for a blank, or for a category that training did not see.
    let each = Vec::from_iter(name_patterns(names).iter().chain([&"(?s).*".to_owned()]).map(matches));
    let first = Value::joined(&each, 1).doubles().position_of_greatest();
    let is_known = Value::joined(&each, 1).doubles().sum(1).exceeds(1.0);
    is_known.select(first, f64::NAN)
}
