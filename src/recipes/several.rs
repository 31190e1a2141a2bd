//! Training on several targets of the same rows, one after another.

use std::sync::Arc;

use super::Options;
use super::options::OtherTarget;
use crate::data::Dataset;
use crate::{Key, Result};

/// Lets each target's `auto` learn from the others' labels, and gives each a part of the checkpoint, which they share.
/// Call it before [`train`](super::train) on any of them. The data sets must have the same examples in the same order.
pub fn share_between_targets(targets: &mut [(Dataset, Options)]) -> Result<()> {
    let [(_, first), _, ..] = &*targets else { return Ok(()) };
    let joined = |hash: &dyn Fn(&(Dataset, Options)) -> u64| {
        targets.iter().fold(Key(0), |key, it| Key(key.0 ^ hash(it)).at(0)).0
    };
    first.checkpoints.bind(|| [joined(&|it| it.0.fingerprint()), joined(&|it| it.1.fingerprint())])?;
    let as_other = |(data, _): &(Dataset, Options)| {
        let name = data.schema.target.clone().unwrap_or_default();
        Arc::new(OtherTarget { name, values: data.labels.numbers().into() })
    };
    let all = Vec::from_iter(targets.iter().map(as_other));
    for (index, (_, options)) in targets.iter_mut().enumerate() {
        let others = all.iter().enumerate().filter(|(other, it)| *other != index && !it.values.is_empty());
        options.other_targets = others.map(|(_, it)| it.clone()).collect();
        options.checkpoints = options.checkpoints.part(index);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use crate::gpu::Gpu;
    use crate::recipes::toy_data::{data, options};
    use crate::recipes::train;
    use crate::train::{Checkpoints, Progress};

    #[test]
    fn a_run_that_is_stopped_in_its_second_target_resumes_to_the_same_models() -> Result<()> {
        let (gpu, folder) = (&Gpu::for_native_tests(), tempfile::tempdir().unwrap());
        let path = &folder.path().join("checkpoint");
        let train_all = |checkpoints: Checkpoints, mut reports: usize| {
            let options = Options { checkpoints, ..options("--steps 3 --folds 2") };
            let mut targets = [12, 30].map(|labels| (data("table", false, labels, 40 - labels), options.clone()));
            share_between_targets(&mut targets)?;
            let first = train(gpu, &targets[0].0, &targets[0].1, &mut |_| Ok(()))?.model;
            let stop = &mut |_: Progress| reports.checked_sub(1).map(|left| reports = left).ok_or(Error::Interrupted);
            Ok::<_, Error>([first, train(gpu, &targets[1].0, &targets[1].1, stop)?.model])
        };
        let whole = train_all(Checkpoints::default(), usize::MAX)?;
        assert!(matches!(train_all(Checkpoints::new(path), 80), Err(Error::Interrupted)));
        assert!(train_all(Checkpoints::open(path)?, usize::MAX)? == whole);
        Ok(())
    }
}
