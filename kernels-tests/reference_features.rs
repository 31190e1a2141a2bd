//! A pretrained encoder's features against those of its own library, which `golden/resnets.py` and
//! `golden/transformers_features.py` wrote.

use safetensors::SafeTensors;
use scant::Result;
use scant::cases::relative_error;
use scant::data::{Examples, ImageSize};
use scant::gpu::Gpu;
use scant::model::Pretrained;

const FILES: [&[u8]; 2] =
    [include_bytes!("golden/resnet_features.safetensors"), include_bytes!("golden/transformer_features.safetensors")];

pub fn assert_matches(gpu: &Gpu, pretrained: &Pretrained, name: &str, tolerance: f64) -> Result<()> {
    let features = if pretrained.reads_texts() {
        let texts: Vec<String> = serde_json::from_str(include_str!("golden/texts.json")).unwrap();
        pretrained.text_extractor(gpu)?.features(&Examples::texts(texts))?
    } else if name.contains("whisper") {
        let sample = |i: usize| ((i * i / 1500 + 7 * (i % 31)) % 101) as f32 / 101.0 - 0.5;
        let seconds = if name == "tiny_whisper" { 2 } else { 30 };
        let sounds = [11_700, 16_000 * seconds].map(|len| (0..len).map(sample).collect());
        pretrained.sound_extractor(gpu)?.features(&Examples::sounds(16_000, sounds)?)?
    } else {
        let size = ImageSize { height: 75, width: 64, channels: 3 };
        let pixel = |i: usize| {
            let (image, y, x, channel) = (i / 3 / 64 / 75, i / 3 / 64 % 75, i / 3 % 64, i % 3);
            (x * (3 + channel) + y * (5 - image) + (x * y) % 23 * 4 + 40 * image) as u8
        };
        pretrained
            .extractor(gpu, size)?
            .features(&Examples::images(size, (0..2 * 75 * 64 * 3).map(pixel).collect())?)?
    };
    let files = FILES.map(|file| SafeTensors::deserialize(file).unwrap());
    let expected: Vec<f32> =
        bytemuck::pod_collect_to_vec(files.iter().find_map(|file| file.tensor(name).ok()).unwrap().data());
    let error = relative_error(&features.concat(), &Vec::from_iter(expected.into_iter().map(f64::from)));
    println!("{name} on {}: {error:.1e}", gpu.info().name);
    assert!(error < tolerance, "{name} is off by {error}");
    Ok(())
}
