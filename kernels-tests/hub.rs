//! Real weights from the Hugging Face hub: `make test-hub`.

mod timm;

use scant::Result;
use scant::model::Pretrained;

#[test]
fn resnet_18_and_50_give_timms_features() -> Result<()> {
    ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"]
        .into_iter()
        .try_for_each(|name| timm::assert_matches(&Pretrained::open(name)?, name, 1e-3))
}

#[test]
fn an_unknown_name_and_another_architecture_are_refused() {
    for (name, words) in [("timm/no-such-resnet", "check the name"), ("microsoft/resnet-50", "another architecture")] {
        let error = Pretrained::open(name).map(drop).unwrap_err();
        assert!(error.is_input() && error.to_string().contains(words), "{error}");
    }
}
