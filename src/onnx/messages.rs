//! The few messages of `onnx.proto` that scant writes. The tags are those of that file.

use prost::Message;

pub(super) const PRODUCER: &str = "scant";
/// How the producer's field is encoded, near the start of every file that scant writes: its tag, its length, its text.
pub const PRODUCER_MARK: &str = "\x12\x05scant";

/// The type of a tensor's elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Float = 1,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Double = 11,
}

#[derive(Message)]
pub(super) struct ModelProto {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<GraphProto>,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
}

#[derive(Message)]
pub(super) struct OperatorSet {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub(super) struct GraphProto {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Constant>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<Port>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<Port>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

/// `TensorProto`.
#[derive(Message)]
pub(super) struct Constant {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(string, repeated, tag = "6")]
    pub string_data: Vec<String>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw_data: Vec<u8>,
}

/// A setting of an operation.
#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    int: Option<i64>,
    #[prost(string, optional, tag = "4")]
    text: Option<String>,
    #[prost(float, repeated, tag = "7")]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    texts: Vec<String>,
    /// Which of the fields above is set.
    #[prost(int32, tag = "20")]
    kind: i32,
}

impl Attribute {
    fn of_kind(name: &str, kind: i32) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    pub fn of_int(name: &str, value: i64) -> Self {
        Self { int: Some(value), ..Self::of_kind(name, 2) }
    }

    pub fn of_text(name: &str, value: &str) -> Self {
        Self { text: Some(value.into()), ..Self::of_kind(name, 3) }
    }

    pub fn of_floats(name: &str, values: impl Iterator<Item = f32>) -> Self {
        Self { floats: values.collect(), ..Self::of_kind(name, 6) }
    }

    pub fn of_indices(name: &str, values: impl Iterator<Item = usize>) -> Self {
        Self { ints: values.map(|value| value as i64).collect(), ..Self::of_kind(name, 7) }
    }

    pub fn of_texts<'a>(name: &str, values: impl Iterator<Item = &'a str>) -> Self {
        Self { texts: values.map(String::from).collect(), ..Self::of_kind(name, 8) }
    }
}

/// `ValueInfoProto`: an input or an output of the graph.
#[derive(Message)]
pub(super) struct Port {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    kind: Option<PortType>,
    #[prost(string, tag = "3")]
    pub doc_string: String,
}

impl Port {
    /// A port with one element for each row.
    pub fn new(name: &str, element: Element, description: &str) -> Self {
        let shape = Shape { dim: vec![Dimension { dim_param: "rows".into() }] };
        let tensor_type = Some(TensorType { elem_type: element as i32, shape: Some(shape) });
        Self { name: name.into(), kind: Some(PortType { tensor_type }), doc_string: description.into() }
    }
}

#[derive(Message)]
struct PortType {
    #[prost(message, optional, tag = "1")]
    tensor_type: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(string, tag = "2")]
    dim_param: String,
}
