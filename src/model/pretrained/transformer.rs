//! What the readers of transformers share: the `config.json` of the `transformers` library, and the weights of the
//! blocks.

use safetensors::SafeTensors;
use serde::Deserialize;

use super::files::Files;
use super::tensors::floats;
use crate::Result;
use crate::kernels::attention::HEAD_WIDTHS;
use crate::nn::{Array, Arrays, TransformerSpec};

/// The fields of `config.json` that decide what the blocks compute.
#[derive(Deserialize)]
struct Config {
    #[serde(alias = "d_model", alias = "dim")]
    hidden_size: usize,
    #[serde(alias = "n_layers")]
    num_hidden_layers: Option<usize>,
    /// Whisper has a decoder too, and gives this beside `num_hidden_layers` or in its place.
    encoder_layers: Option<usize>,
    #[serde(alias = "encoder_attention_heads", alias = "n_heads")]
    num_attention_heads: usize,
    #[serde(alias = "encoder_ffn_dim", alias = "hidden_dim")]
    intermediate_size: Option<usize>,
    /// DINOv2 gives this in place of `intermediate_size`.
    mlp_ratio: Option<f64>,
    #[serde(alias = "activation_function", alias = "activation")]
    hidden_act: Option<String>,
    layer_norm_eps: Option<f32>,
    position_embedding_type: Option<String>,
    #[serde(default)]
    use_swiglu_ffn: bool,
    #[serde(default)]
    is_decoder: bool,
}

/// What a family calls the layers of a block.
pub(super) struct BlockNames {
    /// What comes before a block's number.
    pub blocks: &'static str,
    /// The layers of the queries, the keys and the values.
    pub projections: [&'static str; 3],
    /// Softmax ignores a bias of the keys, so some families have none.
    pub keys_have_bias: bool,
    pub output: &'static str,
    pub attention_norm: &'static str,
    pub widening: &'static str,
    pub narrowing: &'static str,
    pub mlp_norm: &'static str,
    /// The factors for each feature that follow the attention and the MLP (LayerScale), if there are any.
    pub scales: Option<[&'static str; 2]>,
}

/// `usual_epsilon` is the family's default.
pub(super) fn read_spec(files: &mut Files, usual_epsilon: f32) -> Result<TransformerSpec> {
    let config: Config = files.settings("config.json")?;
    let width = config.hidden_size;
    let heads = config.num_attention_heads;
    let epsilon = config.layer_norm_eps.unwrap_or(usual_epsilon);
    let cause = if let Some(activation) = config.hidden_act.filter(|it| it != "gelu") {
        format!("its activation is {activation:?}, not the exact GELU")
    } else if let Some(kind) = config.position_embedding_type.filter(|it| it != "absolute") {
        format!("its positions are {kind:?}")
    } else if config.use_swiglu_ffn {
        "its MLP is a SwiGLU".into()
    } else if config.is_decoder {
        "it is a decoder".into()
    } else if !HEAD_WIDTHS.iter().any(|head_width| head_width.checked_mul(heads) == Some(width)) || heads == 0 {
        format!("its {heads} heads share {width} features, and each must have one of {HEAD_WIDTHS:?}")
    } else if !(epsilon > 0.0 && epsilon < 1.0) {
        format!("its layer norms have an epsilon of {epsilon}")
    } else {
        let by_ratio = (width as f64 * config.mlp_ratio.unwrap_or(4.0)) as usize;
        let hidden = config.intermediate_size.filter(|_| config.mlp_ratio.is_none()).unwrap_or(by_ratio);
        let depth = config.encoder_layers.or(config.num_hidden_layers);
        let depth = depth.ok_or_else(|| files.mismatched("config.json has no num_hidden_layers"))?;
        return Ok(TransformerSpec { depth, width, heads, hidden, epsilon, is_int8: false });
    };
    Err(files.foreign(cause))
}

/// Takes tensors from a file, checks their shapes, and collects them under the names that our layers declare.
pub(super) struct Converter<'a> {
    files: &'a Files,
    tensors: &'a SafeTensors<'a>,
    /// What all names start with. A model with a classifier on top has the family's name there.
    prefix: String,
    pub arrays: Arrays,
}

impl<'a> Converter<'a> {
    pub fn new(files: &'a Files, tensors: &'a SafeTensors<'a>, family: &str) -> Self {
        let prefix = Some(format!("{family}.")).filter(|it| tensors.names().iter().any(|name| name.starts_with(it)));
        Self { files, tensors, prefix: prefix.unwrap_or_default(), arrays: Arrays::new() }
    }

    pub fn take(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let array =
            floats(self.tensors, &format!("{}{name}", self.prefix)).map_err(|cause| self.files.mismatched(cause))?;
        if array.shape != shape || array.values.is_empty() {
            return Err(self.files.mismatched(format!("{name} is {:?}, and config.json needs {shape:?}", array.shape)));
        }
        Ok(array.values)
    }

    pub fn put(&mut self, name: &str, shape: &[usize], values: Vec<f32>) {
        self.arrays.insert(format!("encoder.{name}"), Array { shape: [&[1], shape].concat(), values });
    }

    pub fn norm(&mut self, theirs: &str, ours: &str, width: usize) -> Result<()> {
        // The first BERTs used TensorFlow's names.
        let has_old_names = self.has(&format!("{theirs}.gamma"));
        for (part, old_part) in [("weight", "gamma"), ("bias", "beta")] {
            let values = self.take(&format!("{theirs}.{}", if has_old_names { old_part } else { part }), &[width])?;
            self.put(&format!("{ours}.{part}"), &[width], values);
        }
        Ok(())
    }

    pub fn blocks(&mut self, spec: TransformerSpec, names: &BlockNames) -> Result<()> {
        let TransformerSpec { depth, width, hidden, .. } = spec;
        for index in 0..depth {
            let theirs = |layer: &str| format!("{}.{index}.{layer}", names.blocks);
            let ours = |layer: &str| format!("blocks.{index}.{layer}");
            let scale = |which: usize| names.scales.map(|scales| theirs(scales[which]));
            let unbiased = (!names.keys_have_bias).then_some(1);
            self.dense(&names.projections.map(theirs), &ours("projections"), [width, width], None, unbiased)?;
            self.dense(&[theirs(names.output)], &ours("output"), [width, width], scale(0), None)?;
            self.dense(&[theirs(names.widening)], &ours("widening"), [hidden, width], None, None)?;
            self.dense(&[theirs(names.narrowing)], &ours("narrowing"), [width, hidden], scale(1), None)?;
            self.norm(&theirs(names.attention_norm), &ours("attention_norm"), width)?;
            self.norm(&theirs(names.mlp_norm), &ours("mlp_norm"), width)?;
        }
        if self.has(&format!("{}.{depth}.{}.weight", names.blocks, names.widening)) {
            return Err(self.files.mismatched(format!("the weights have more than the {depth} layers of config.json")));
        }
        Ok(())
    }

    /// Stacks the linear layers `theirs` into one layer, and multiplies its outputs by the tensor named `scale`. The layer at the position
    /// `unbiased` has no bias.
    fn dense(
        &mut self,
        theirs: &[String],
        ours: &str,
        [outputs, inputs]: [usize; 2],
        scale: Option<String>,
        unbiased: Option<usize>,
    ) -> Result<()> {
        let mut weight = Vec::new();
        let mut bias = Vec::new();
        for (position, layer) in theirs.iter().enumerate() {
            weight.extend(self.take(&format!("{layer}.weight"), &[outputs, inputs])?);
            bias.extend(if unbiased == Some(position) {
                vec![0.0; outputs]
            } else {
                self.take(&format!("{layer}.bias"), &[outputs])?
            });
        }
        let factors = scale.map(|name| self.take(&name, &[outputs])).transpose()?.unwrap_or_default();
        for ((row, bias), factor) in weight.chunks_mut(inputs).zip(&mut bias).zip(factors) {
            row.iter_mut().chain([bias]).for_each(|value| *value *= factor);
        }
        self.put(&format!("{ours}.weight"), &[bias.len(), inputs], weight);
        self.put(&format!("{ours}.bias"), &[bias.len()], bias);
        Ok(())
    }

    fn has(&self, name: &str) -> bool {
        self.tensors.tensor(&format!("{}{name}", self.prefix)).is_ok()
    }
}
