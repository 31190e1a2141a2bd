//! Real weights from the Hugging Face hub: `make test-hub`.

mod reference_features;

use scant::Result;
use scant::gpu::{Gpu, GpuOptions};
use scant::model::Pretrained;

fn assert_matches_on_both_back_ends(name: &str, tolerance: f64) -> Result<()> {
    let pretrained = Pretrained::open(name)?;
    for device in ["0", "cpu"] {
        let mut options = GpuOptions::default();
        options.device = Some(device.into());
        reference_features::assert_matches(&Gpu::open(options)?, &pretrained, name, tolerance)?;
    }
    Ok(())
}

#[test]
fn resnet_18_and_50_give_timms_features() -> Result<()> {
    ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"]
        .into_iter()
        .try_for_each(|name| assert_matches_on_both_back_ends(name, 1e-3))
}

#[test]
fn transformers_give_the_features_of_their_library() -> Result<()> {
    let names = [
        "facebook/dinov2-small",
        "google/vit-base-patch16-224",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "intfloat/e5-small-v2",
        "openai/whisper-tiny",
    ];
    names.into_iter().try_for_each(|name| assert_matches_on_both_back_ends(name, 1e-4))
}

#[test]
fn the_kin_of_bert_give_the_features_of_their_library() -> Result<()> {
    let names = [
        "sentence-transformers/all-mpnet-base-v2",
        "distilbert/distilbert-base-uncased",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
    ];
    names.into_iter().try_for_each(|name| assert_matches_on_both_back_ends(name, 1e-4))
}

#[test]
fn an_unknown_name_and_another_architecture_are_refused() {
    for (name, words) in [
        ("timm/no-such-resnet", "check the name"),
        ("microsoft/resnet-50", "another architecture"),
        ("openai-community/gpt2", "\"gpt2\""),
    ] {
        let error = Pretrained::open(name).map(drop).unwrap_err();
        assert!(error.is_input() && error.to_string().contains(words), "{error}");
    }
}
