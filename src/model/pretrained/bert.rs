//! The checkpoints of BERT and its kin, with the files in which the `sentence-transformers` library says how to use one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::files::{Files, damaged};
use super::tensors::with_tensors;
use super::transformer::{BlockNames, Converter, read_spec};
use super::{Family, Pretrained};
use crate::Result;
use crate::data::{TokenSettings, Tokens};
use crate::nn::{BertSpec, DISTANCE_BIASES, WORDS_PER_TABLE};

const BLOCKS: BlockNames = BlockNames {
    blocks: "encoder.layer",
    projections: ["attention.self.query", "attention.self.key", "attention.self.value"],
    keys_have_bias: true,
    output: "attention.output.dense",
    attention_norm: "attention.output.LayerNorm",
    widening: "intermediate.dense",
    narrowing: "output.dense",
    mlp_norm: "output.LayerNorm",
    scales: None,
};

/// How a family differs from the others.
pub(super) struct Kin {
    /// What the names of its tensors start with, in a model with a classifier on top.
    prefix: &'static str,
    blocks: BlockNames,
    has_token_types: bool,
    /// The first positions are kept for padding.
    unused_positions: usize,
    has_distance_biases: bool,
}

pub(super) const BERT: Kin =
    Kin { prefix: "bert", blocks: BLOCKS, has_token_types: true, unused_positions: 0, has_distance_biases: false };
/// XLM-RoBERTa differs only in its tokenizer.
pub(super) const ROBERTA: Kin = Kin { prefix: "roberta", unused_positions: 2, ..BERT };
pub(super) const DISTILBERT: Kin = Kin {
    prefix: "distilbert",
    blocks: BlockNames {
        blocks: "transformer.layer",
        projections: ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
        output: "attention.out_lin",
        attention_norm: "sa_layer_norm",
        widening: "ffn.lin1",
        narrowing: "ffn.lin2",
        mlp_norm: "output_layer_norm",
        ..BLOCKS
    },
    has_token_types: false,
    ..BERT
};
pub(super) const MPNET: Kin = Kin {
    prefix: "mpnet",
    blocks: BlockNames {
        projections: ["attention.attn.q", "attention.attn.k", "attention.attn.v"],
        output: "attention.attn.o",
        attention_norm: "attention.LayerNorm",
        ..BLOCKS
    },
    has_token_types: false,
    unused_positions: 2,
    has_distance_biases: true,
};

/// MPNet sorts the distances between tokens into this many buckets, of which the last begins before this reach.
const DISTANCE_BUCKETS: usize = 32;
const BIAS_REACH: usize = 128;
/// This bounds the time that one text can take.
const MOST_WINDOWS: usize = 32;
const LONGEST_WINDOW: usize = 512;
/// The E5 encoders were trained with this before every text, but only their model cards say so.
const E5_PREFIX: &str = "query: ";

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    max_position_embeddings: usize,
    type_vocab_size: Option<usize>,
}

/// An entry of `modules.json`: one step from a text to its features.
#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    kind: String,
    /// The folder of its settings.
    #[serde(default)]
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sentences {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Deserialize)]
struct TokenizerConfig {
    /// A tokenizer without a limit has 1e30 here.
    model_max_length: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompts {
    prompts: BTreeMap<String, String>,
    default_prompt_name: Option<String>,
}

pub(super) fn read(files: &mut Files, kin: &Kin) -> Result<Pretrained> {
    let blocks = read_spec(files, 1e-12)?;
    let Config { vocab_size: vocabulary, max_position_embeddings, type_vocab_size } = files.settings("config.json")?;
    let positions = max_position_embeddings.saturating_sub(kin.unused_positions);
    let modules = modules(files)?;
    let unit = modules.contains_key("Normalize");
    // A plain BERT says nothing of pooling, and gets the mean.
    let pools_first_token = modules.get("Pooling").map_or(Ok(false), |folder| pools_first_token(files, folder))?;
    let bias_reach = kin.has_distance_biases.then_some(BIAS_REACH);
    let layers = BertSpec { blocks, vocabulary, positions, pools_first_token, unit, bias_reach, second: None };
    let tokens = read_tokens(files, positions)?;
    if tokens.vocabulary() > vocabulary {
        let cause = format!("its tokenizer has {} tokens, and its config.json {vocabulary}", tokens.vocabulary());
        return Err(files.mismatched(cause));
    }

    with_tensors(files, |files, tensors| {
        let mut converter = Converter::new(files, tensors, kin.prefix);
        let width = blocks.width;
        let words = converter.take("embeddings.word_embeddings.weight", &[vocabulary, width])?;
        for (index, table) in words.chunks(WORDS_PER_TABLE * width).enumerate() {
            converter.put(&format!("words.{index}"), &[table.len() / width, width], table.to_vec());
        }
        let mut places = converter.take("embeddings.position_embeddings.weight", &[max_position_embeddings, width])?;
        if kin.has_token_types {
            // Every token has the first token type, so that type's embedding is added to the position embeddings.
            let types =
                converter.take("embeddings.token_type_embeddings.weight", &[type_vocab_size.unwrap_or(2), width])?;
            places.iter_mut().zip(types[..width].iter().cycle()).for_each(|(place, kind)| *place += kind);
        }
        converter.put("positions", &[positions, width], places.split_off(places.len() - positions * width));
        if kin.has_distance_biases {
            let by_bucket =
                converter.take("encoder.relative_attention_bias.weight", &[DISTANCE_BUCKETS, blocks.heads])?;
            let distances = -(BIAS_REACH as isize)..=BIAS_REACH as isize;
            let pairs = (0..blocks.heads).flat_map(|head| distances.clone().map(move |distance| (head, distance)));
            let biases = pairs.map(|(head, distance)| by_bucket[bucket(distance) * blocks.heads + head]).collect();
            converter.put(DISTANCE_BIASES, &[blocks.heads, 2 * BIAS_REACH + 1], biases);
        }
        converter.norm("embeddings.LayerNorm", "norm", width)?;
        converter.blocks(blocks, &kin.blocks)?;
        Ok(Pretrained { family: Family::Bert { layers, tokens, fits_budget: false }, arrays: converter.arrays })
    })
}

/// The bucket of a key that lies this `distance` after its query. Each direction has half of the buckets. Half of those hold
/// one distance each, and the others grow by a factor of the root of 2.
fn bucket(distance: isize) -> usize {
    const EXACT: usize = DISTANCE_BUCKETS / 4;
    let size = distance.unsigned_abs();
    let own = if size < EXACT { size } else { EXACT + (size * size / (EXACT * EXACT)).ilog2() as usize };
    own.min(2 * EXACT - 1) + if distance > 0 { 2 * EXACT } else { 0 }
}

/// The folder of each step from a text to its features, by the step's name. It refuses any step that scant lacks.
fn modules(files: &mut Files) -> Result<BTreeMap<String, String>> {
    let modules: Vec<Module> = files.optional_settings("modules.json")?.unwrap_or_default();
    let named = |Module { kind, path }| match kind.rsplit('.').next().unwrap_or_default() {
        _ if !path.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) => {
            Err(files.mismatched(format!("its modules.json names {path:?}, which is no plain folder")))
        }
        name @ ("Transformer" | "Pooling" | "Normalize") => Ok((name.into(), path)),
        other => Err(files.foreign(format!("it has a {other:?} module"))),
    };
    modules.into_iter().map(named).collect()
}

fn pools_first_token(files: &mut Files, folder: &str) -> Result<bool> {
    // A list of modules that names no folder means the usual one.
    let folder = if folder.is_empty() { "1_Pooling" } else { folder };
    let settings: BTreeMap<String, Value> = files.settings(&format!("{folder}/config.json"))?;
    if settings.get("include_prompt").is_some_and(|value| *value == false) {
        return Err(files.foreign("it leaves its prefix out of the pooling"));
    }
    // Older files have a switch for each mode, and newer ones name the mode.
    let switched_on =
        settings.iter().filter(|(_, value)| **value == true).filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    match Vec::from_iter(switched_on.chain(settings.get("pooling_mode").and_then(Value::as_str)))[..] {
        ["mean_tokens" | "mean"] => Ok(false),
        ["cls_token" | "cls"] => Ok(true),
        ref others => Err(files.foreign(format!("it pools by {others:?}, not by the mean or the first token"))),
    }
}

fn read_tokens(files: &mut Files, positions: usize) -> Result<Tokens> {
    let sentences: Sentences = files.optional_settings("sentence_bert_config.json")?.unwrap_or_default();
    let mut prompts: Prompts = files.optional_settings("config_sentence_transformers.json")?.unwrap_or_default();
    let named_prefix = prompts.default_prompt_name.and_then(|name| prompts.prompts.remove(&name));
    let prefix = named_prefix.unwrap_or_else(|| if is_e5(&files.name) { E5_PREFIX } else { "" }.into());
    // Since its version 6, sentence-transformers keeps this limit with the tokenizer.
    let mut longest = sentences.max_seq_length;
    if longest.is_none() {
        let config: Option<TokenizerConfig> = files.optional_settings("tokenizer_config.json")?;
        longest = config.and_then(|config| Some(config.model_max_length? as usize));
    }
    let window = longest.unwrap_or(LONGEST_WINDOW).min(positions).min(LONGEST_WINDOW);
    let (path, tokenizer) = files.text("tokenizer.json")?;
    let lower_case = sentences.do_lower_case;
    let settings =
        TokenSettings { tokenizer: tokenizer.into(), prefix, lower_case, window, most_windows: MOST_WINDOWS };
    Tokens::try_from(settings).map_err(|cause| damaged(&path, cause))
}

/// Whether the name of the model, or of its folder, has the word E5. In the hub's cache, that folder lies further up.
fn is_e5(name: &str) -> bool {
    let parts =
        Vec::from_iter(name.split(['/', '\\']).filter(|part| !part.is_empty() && !part.ends_with(".safetensors")));
    let own = parts.iter().find(|part| part.starts_with("models--")).or(parts.last());
    own.is_some_and(|own| own.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("e5")))
}
