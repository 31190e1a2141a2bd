//! The operations, constants, inputs and outputs of an ONNX file.

use std::cell::RefCell;
use std::collections::HashSet;

use prost::Message;
use xxhash_rust::xxh3::xxh3_128;

use super::messages::{Attribute, Constant, Element, GraphProto, ModelProto, Node, OperatorSet, PRODUCER, Port};
use crate::{Error, Result};

const IR_VERSION: i64 = 9;
/// The first operator set with regular expressions, which match the spellings of categories.
const OPERATORS: i64 = 20;
/// The domain of the operators for trees.
const ML_DOMAIN: &str = "ai.onnx.ml";
const ML_OPERATORS: i64 = 3;
/// Readers of protocol buffers refuse a larger message.
const MOST_BYTES: usize = i32::MAX as usize;

/// A tensor is named by a hash of how it is computed. So what several members compute alike is computed once, and no
/// such name is a column's.
pub(super) type TensorId = u128;

#[derive(Default)]
pub struct Graph {
    proto: RefCell<GraphProto>,
    known: RefCell<HashSet<TensorId>>,
}

fn name_of(id: TensorId) -> String {
    format!("{id:032x}")
}

impl Graph {
    /// Adds a node unless it is there already. Gives the id of its last output, of which it has `outputs`.
    fn add(&self, mut node: Node, outputs: u128) -> TensorId {
        let id = xxh3_128(&node.encode_to_vec());
        if self.known.borrow_mut().insert(id) {
            node.output = (0..outputs).rev().map(|index| name_of(id ^ index)).collect();
            self.proto.borrow_mut().node.push(node);
        }
        id
    }

    pub(super) fn apply(&self, operator: &str, inputs: &[TensorId], attribute: Vec<Attribute>) -> TensorId {
        let domain = if operator.starts_with("TreeEnsemble") { ML_DOMAIN } else { "" }.into();
        let input = inputs.iter().copied().map(name_of).collect();
        let outputs = if operator == "TopK" { 2 } else { 1 };
        self.add(Node { input, output: Vec::new(), op_type: operator.into(), attribute, domain }, outputs)
    }

    pub(super) fn store(&self, element: Element, shape: &[usize], raw_data: Vec<u8>, texts: &[String]) -> TensorId {
        let dims = shape.iter().map(|&size| size as i64).collect();
        let mut constant =
            Constant { dims, data_type: element as i32, string_data: texts.into(), ..Constant::default() };
        let id = xxh3_128(&constant.encode_to_vec()) ^ xxh3_128(&raw_data).rotate_left(1);
        if self.known.borrow_mut().insert(id) {
            constant.name = name_of(id);
            constant.raw_data = raw_data;
            self.proto.borrow_mut().initializer.push(constant);
        }
        id
    }

    /// An input may be declared again, but only with the same description.
    pub(super) fn declare_input(&self, name: &str, element: Element, description: &str) -> Result<TensorId> {
        let earlier = self.proto.borrow().input.iter().find(|port| port.name == name).map(|it| it.doc_string.clone());
        match earlier {
            None => self.proto.borrow_mut().input.push(Port::new(name, element, description)),
            Some(earlier) if earlier == description => {}
            Some(_) => {
                let problem = format!("the targets' models read column {name:?} in different ways");
                return Err(Error::input(format!("{problem}; train and export one target at a time")));
            }
        }
        Ok(self.add(Node { input: vec![name.into()], op_type: "Identity".into(), ..Node::default() }, 1))
    }

    /// Declare all inputs first. An output gets underscores at the end of its name until no input or output has it.
    pub(super) fn declare_output(&self, name: &str, element: Element, id: TensorId) -> String {
        let proto = &mut *self.proto.borrow_mut();
        let mut name = name.to_owned();
        while proto.input.iter().chain(&proto.output).any(|port| port.name == name) {
            name.push('_');
        }
        let output = vec![name.clone()];
        proto.node.push(Node { input: vec![name_of(id)], output, op_type: "Identity".into(), ..Node::default() });
        proto.output.push(Port::new(&name, element, ""));
        name
    }

    /// The file, without what no output depends on.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let mut graph = GraphProto { name: PRODUCER.into(), ..self.proto.into_inner() };
        let mut needed = HashSet::<String>::from_iter(graph.output.iter().map(|port| port.name.clone()));
        for node in graph.node.iter().rev() {
            if node.output.iter().any(|name| needed.contains(name)) {
                needed.extend(node.input.iter().cloned());
            }
        }
        graph.node.retain(|node| node.output.iter().any(|name| needed.contains(name)));
        graph.initializer.retain(|constant| needed.contains(&constant.name));
        let operator_sets = [("", OPERATORS), (ML_DOMAIN, ML_OPERATORS)];
        let model = ModelProto {
            ir_version: IR_VERSION,
            producer_name: PRODUCER.into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: Some(graph),
            opset_import: operator_sets.map(|(domain, version)| OperatorSet { domain: domain.into(), version }).into(),
        };
        if model.encoded_len() > MOST_BYTES {
            return Err(Error::input(
                "the model would take over 2 GiB as ONNX, which is its limit; train a smaller one",
            ));
        }
        Ok(model.encode_to_vec())
    }
}
