//! Tiny transformers of each family, with random weights.

use scant::Result;
use scant::cases::relative_error;
use scant::data::Examples;
use scant::model::Pretrained;

use crate::reference_features::assert_matches;
use crate::{both_back_ends, native};

fn tiny(name: &str) -> Result<Pretrained> {
    Pretrained::open(format!("{}/kernels-tests/golden/{name}", env!("CARGO_MANIFEST_DIR")))
}

#[test]
fn each_family_gives_the_features_of_the_transformers_library() -> Result<()> {
    let kin_of_bert = ["tiny_distilbert", "tiny_roberta", "tiny_xlm_roberta", "tiny_mpnet"];
    for name in
        ["tiny_dinov2", "tiny_vit", "tiny_bert", "tiny_bert_first_token", "tiny_whisper"].into_iter().chain(kin_of_bert)
    {
        let pretrained = tiny(name)?;
        both_back_ends().iter().try_for_each(|gpu| assert_matches(gpu, &pretrained, name, 1e-4))?;
    }
    Ok(())
}

#[test]
fn a_texts_features_do_not_depend_on_the_rest_of_its_batch() -> Result<()> {
    let texts = Vec::from_iter((0..40).map(|i| format!("it is {i} good ").repeat(1 + i * i % 70)));
    for gpu in both_back_ends() {
        let extractor = tiny("tiny_bert")?.text_extractor(&gpu)?;
        let together = extractor.features(&Examples::texts(&texts))?;
        for i in [0, 8, 39] {
            assert!(extractor.features(&Examples::texts([&texts[i]]))?[0] == together[i], "text {i}");
        }
    }
    Ok(())
}

#[test]
fn a_long_text_is_the_mean_of_its_windows_and_the_end_of_a_huge_one_counts() -> Result<()> {
    let parts = ["good ", "bad ", "fair "].map(|word| word.repeat(100));
    let huge = |last: &str| "it ".repeat(20_000) + last;
    let texts = parts.iter().cloned().chain([parts.concat(), huge("good"), huge("bad")]);
    let features = tiny("tiny_bert")?.text_extractor(&native())?.features(&Examples::texts(texts))?;
    let mean = |i: usize| features[..3].iter().map(|part| f64::from(part[i])).sum::<f64>() / 3.0;
    assert!(relative_error(&features[3], &Vec::from_iter((0..features[3].len()).map(mean))) < 1e-6);
    assert!(features[4] != features[5]);
    Ok(())
}

#[test]
fn features_in_8_bits_point_the_same_way_and_agree_on_every_device() -> Result<()> {
    let texts = Examples::texts((0..12).map(|i| format!("it is {i} good. bad ").repeat(1 + i * i % 9)));
    for name in ["tiny_bert", "tiny_distilbert", "tiny_xlm_roberta", "tiny_mpnet"] {
        let full = tiny(name)?.text_extractor(&native())?.features(&texts)?;
        let rounded = tiny(name)?.in_8_bits();
        let on_cpu = rounded.text_extractor(&native())?.features(&texts)?;
        assert!(on_cpu != full, "{name} still runs in f32");
        for gpu in both_back_ends() {
            let extractor = rounded.text_extractor(&gpu)?;
            let features = extractor.features(&texts)?;
            for (i, text) in features.iter().enumerate() {
                assert!(cosine(text, &full[i]) > 0.99, "{name}, text {i}");
                assert!(cosine(text, &on_cpu[i]) > 0.9995, "{name}, text {i}");
            }
            assert!(extractor.features(&texts.select(&[7]))?[0] == features[7], "{name}");
        }
    }
    Ok(())
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}
