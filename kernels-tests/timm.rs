//! A pretrained encoder's features against timm's own, which `golden/resnets.py` wrote.

use safetensors::SafeTensors;
use scant::Result;
use scant::cases::relative_error;
use scant::data::{Examples, ImageSize};
use scant::gpu::Gpu;
use scant::model::Pretrained;

pub fn assert_matches(gpu: &Gpu, pretrained: &Pretrained, name: &str, tolerance: f64) -> Result<()> {
    let size = ImageSize { height: 75, width: 64, channels: 3 };
    let pixel = |i: usize| {
        let (image, y, x, channel) = (i / 3 / 64 / 75, i / 3 / 64 % 75, i / 3 % 64, i % 3);
        (x * (3 + channel) + y * (5 - image) + (x * y) % 23 * 4 + 40 * image) as u8
    };
    let images = Examples::images(size, (0..2 * 75 * 64 * 3).map(pixel).collect())?;
    let features = pretrained.extractor(gpu, size)?.features(&images)?.concat();
    let all = SafeTensors::deserialize(include_bytes!("golden/resnet_features.safetensors")).unwrap();
    let expected: Vec<f32> = bytemuck::pod_collect_to_vec(all.tensor(name).unwrap().data());
    let error = relative_error(&features, &Vec::from_iter(expected.into_iter().map(f64::from)));
    println!("{name}: {error:.1e}");
    assert!(error < tolerance, "{name} is off by {error}");
    Ok(())
}
