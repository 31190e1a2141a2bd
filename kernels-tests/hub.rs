//! Real weights from the Hugging Face hub: `make test-hub`.

mod timm;

use scant::Result;
use scant::gpu::{Gpu, GpuOptions};
use scant::model::Pretrained;

#[test]
fn resnet_18_and_50_give_timms_features() -> Result<()> {
    for name in ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"] {
        let pretrained = Pretrained::open(name)?;
        for device in ["0", "cpu"] {
            let mut options = GpuOptions::default();
            options.device = Some(device.into());
            timm::assert_matches(&Gpu::open(options)?, &pretrained, name, 1e-3)?;
        }
    }
    Ok(())
}

#[test]
fn an_unknown_name_and_another_architecture_are_refused() {
    for (name, words) in [("timm/no-such-resnet", "check the name"), ("microsoft/resnet-50", "another architecture")] {
        let error = Pretrained::open(name).map(drop).unwrap_err();
        assert!(error.is_input() && error.to_string().contains(words), "{error}");
    }
}
