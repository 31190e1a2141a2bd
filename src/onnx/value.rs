//! A tensor of a graph, and the operations on it. Unless said otherwise it holds doubles, as `[rows, columns]`, and
//! shapes broadcast as in NumPy.

use std::ops::{Add, Div, Mul, Sub};

use super::graph::{Graph, TensorId};
use super::messages::{Attribute, Element};
use crate::Result;

#[derive(Clone, Copy)]
pub struct Value<'g> {
    pub graph: &'g Graph,
    id: TensorId,
}

/// A value, or a number that becomes a constant.
pub trait Operand<'g> {
    fn in_graph(self, graph: &'g Graph) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn in_graph(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn in_graph(self, graph: &'g Graph) -> Value<'g> {
        graph.numbers(&[], [self])
    }
}

impl Graph {
    /// An input of the file, `[rows]`.
    pub fn input(&self, name: &str, element: Element, description: &str) -> Result<Value<'_>> {
        Ok(Value { graph: self, id: self.declare_input(name, element, description)? })
    }

    /// A row-major constant.
    pub fn numbers(&self, shape: &[usize], values: impl IntoIterator<Item = f64>) -> Value<'_> {
        let bytes = values.into_iter().flat_map(f64::to_le_bytes).collect();
        Value { graph: self, id: self.store(Element::Double, shape, bytes, &[]) }
    }

    /// A constant with a number for each column.
    pub fn vector(&self, values: impl IntoIterator<Item = f64>) -> Value<'_> {
        let values = Vec::from_iter(values);
        self.numbers(&[values.len()], values)
    }

    /// A constant with a truth value for each column.
    pub fn flags(&self, values: impl IntoIterator<Item = bool>) -> Value<'_> {
        self.vector(values.into_iter().map(f64::from)).cast(Element::Bool)
    }

    /// A row-major constant that is stored in single precision, and used in double.
    pub fn floats(&self, shape: &[usize], values: &[f32]) -> Value<'_> {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Value { graph: self, id: self.store(Element::Float, shape, bytes, &[]) }.cast(Element::Double)
    }

    pub fn texts(&self, texts: &[String]) -> Value<'_> {
        Value { graph: self, id: self.store(Element::String, &[texts.len()], Vec::new(), texts) }
    }

    fn integers(&self, shape: &[usize], values: impl IntoIterator<Item = i64>) -> Value<'_> {
        let bytes = values.into_iter().flat_map(i64::to_le_bytes).collect();
        Value { graph: self, id: self.store(Element::Int64, shape, bytes, &[]) }
    }

    fn integer_list(&self, values: &[i64]) -> Value<'_> {
        self.integers(&[values.len()], values.iter().copied())
    }
}

macro_rules! operations {
    (unary: $($unary:ident = $unary_name:literal),*; binary: $($binary:ident = $binary_name:literal),*;
     arithmetic: $($operator:ident::$method:ident),*) => {
        impl<'g> Value<'g> {
            $(pub fn $unary(self) -> Self {
                self.apply($unary_name, &[], Vec::new())
            })*
            $(pub fn $binary(self, other: impl Operand<'g>) -> Self {
                self.apply($binary_name, &[other.in_graph(self.graph)], Vec::new())
            })*
        }
        $(impl<'g, T: Operand<'g>> $operator<T> for Value<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.apply(stringify!($operator), &[other.in_graph(self.graph)], Vec::new())
            }
        })*
    };
}

operations! {
    unary: abs = "Abs", exp = "Exp", floor = "Floor", is_nan = "IsNaN", ln = "Log", negated = "Not", sign = "Sign",
        sin = "Sin", softmax = "Softmax", sqrt = "Sqrt", tanh = "Tanh", transposed = "Transpose";
    binary: and = "And", equals = "Equal", exceeds = "Greater", is_at_most = "LessOrEqual", matmul = "MatMul",
        max = "Max", min = "Min", or = "Or";
    arithmetic: Add::add, Sub::sub, Mul::mul, Div::div
}

impl<'g> Value<'g> {
    /// Any operator of ONNX, with this value as its first input.
    pub fn apply(self, operator: &str, others: &[Self], attributes: Vec<Attribute>) -> Self {
        let inputs = Vec::from_iter([self].iter().chain(others).map(|value| value.id));
        Self { id: self.graph.apply(operator, &inputs, attributes), ..self }
    }

    /// Makes a value with one column an output of the file, `[rows]`. Gives the name that it got.
    pub fn output(self, name: &str, element: Element) -> String {
        self.graph.declare_output(name, element, self.reshaped(&[-1]).id)
    }

    pub fn cast(self, element: Element) -> Self {
        self.apply("Cast", &[], vec![Attribute::of_int("to", element as i64)])
    }

    /// Truth values as 0 and 1, or floats as doubles.
    pub fn doubles(self) -> Self {
        self.cast(Element::Double)
    }

    /// A size of -1 is inferred, and a size of 0 stays as it is.
    pub fn reshaped(self, shape: &[i64]) -> Self {
        self.apply("Reshape", &[self.graph.integer_list(shape)], Vec::new())
    }

    /// Joins one or more `parts` along an `axis`.
    pub fn joined(parts: &[Self], axis: i64) -> Self {
        parts[0].apply("Concat", &parts[1..], vec![Attribute::of_int("axis", axis)])
    }

    /// These positions along the last axis.
    pub fn columns(self, positions: impl IntoIterator<Item = usize>) -> Self {
        let positions = Vec::from_iter(positions.into_iter().map(|position| position as i64));
        self.apply("Gather", &[self.graph.integer_list(&positions)], vec![Attribute::of_int("axis", -1)])
    }

    pub fn column(self, position: usize) -> Self {
        self.columns([position])
    }

    /// The rows at `positions`, which are whole numbers with one column.
    pub fn rows_at(self, positions: Self) -> Self {
        self.apply("Gather", &[positions.reshaped(&[-1]).cast(Element::Int64)], Vec::new())
    }

    /// The rows where a truth value with one column holds.
    pub fn rows_where(self, condition: Self) -> Self {
        self.apply("Compress", &[condition.reshaped(&[-1])], vec![Attribute::of_int("axis", 0)])
    }

    /// Each row's elements at that row's own `positions`, which are whole numbers.
    pub fn elements_at(self, positions: Self) -> Self {
        self.apply("GatherElements", &[positions.cast(Element::Int64)], vec![Attribute::of_int("axis", 1)])
    }

    /// For truth values: `then` where they hold, and `otherwise` elsewhere.
    pub fn select(self, then: impl Operand<'g>, otherwise: impl Operand<'g>) -> Self {
        self.apply("Where", &[then.in_graph(self.graph), otherwise.in_graph(self.graph)], Vec::new())
    }

    fn reduced(self, operator: &str, axis: i64) -> Self {
        self.apply(operator, &[self.graph.integer_list(&[axis])], Vec::new())
    }

    /// Like the other reductions, it keeps the `axis`, with a size of 1.
    pub fn sum(self, axis: i64) -> Self {
        self.reduced("ReduceSum", axis)
    }

    pub fn mean(self, axis: i64) -> Self {
        self.reduced("ReduceMean", axis)
    }

    pub fn greatest(self, axis: i64) -> Self {
        self.reduced("ReduceMax", axis)
    }

    /// For truth values: whether any along the `axis` holds.
    pub fn any(self, axis: i64) -> Self {
        self.doubles().sum(axis).exceeds(0.0)
    }

    pub fn running_sum(self, axis: i64) -> Self {
        self.apply("CumSum", &[self.graph.integers(&[], [axis])], Vec::new())
    }

    /// The position of each row's first greatest element.
    pub fn position_of_greatest(self) -> Self {
        self.apply("ArgMax", &[], vec![Attribute::of_int("axis", 1)]).doubles()
    }

    /// The positions of each row's `count` least elements, from the least on.
    pub fn positions_of_least(self, count: usize) -> Self {
        self.apply("TopK", &[self.graph.integer_list(&[count as i64])], vec![Attribute::of_int("largest", 0)])
    }

    pub fn clamp(self, least: f64, most: f64) -> Self {
        self.max(least).min(most)
    }

    pub fn square(self) -> Self {
        self * self
    }

    pub fn hypot(self, other: Self) -> Self {
        (self.square() + other.square()).sqrt()
    }

    /// ONNX Runtime has `Asinh` only in single precision.
    pub fn asinh(self) -> Self {
        (self.abs() + (self.square() + 1.0).sqrt()).ln() * self.sign()
    }

    /// A column of zeros, with as many rows as this value has. Its first column must be finite.
    pub fn zeros(self) -> Self {
        self.column(0) * 0.0
    }
}
