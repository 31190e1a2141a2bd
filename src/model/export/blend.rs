//! The weighted sum of some members in ONNX.

use crate::Result;
use crate::model::blend::Blend;
use crate::model::outputs::ExportedOutputs;
use crate::model::units::{HEADROOM, MOST_LOG_VARIANCE, Units};
use crate::onnx::Value;

impl Blend<'_> {
    /// The members' weighted outputs for `cells`, of which the model's trunk, if it has one, gives `trunk_features`.
    pub(super) fn export<'g>(self, cells: Value<'g>, trunk_features: Option<Value<'g>>) -> Result<ExportedOutputs<'g>> {
        let zero = cells.graph.numbers(&[], [0.0]);
        let mut sum = ExportedOutputs { values: zero, variances: zero };
        for (member, runner) in self.members.iter().zip(self.runners) {
            let inputs = trunk_features.filter(|_| member.reads_trunk()).unwrap_or(cells);
            let features = member.architecture.network.export(&member.arrays, inputs)?;
            let mut own = runner.head.export(runner.parameters.weights(), &member.arrays, features)?;
            if let Some((units, wanted)) = member.units.zip(self.calibration.units()) {
                own = converted(own, units, wanted);
            }
            sum.values = sum.values + own.values * member.weight;
            sum.variances = sum.variances + own.variances * member.weight;
        }
        Ok(sum)
    }
}

/// Mirrors [`Units::convert`].
fn converted(outputs: ExportedOutputs, units: Units, [mean, std]: [f64; 2]) -> ExportedOutputs {
    let mut values = outputs.values * units.std + units.mean;
    let mut variances = outputs.variances * units.std.powi(2);
    if let Some(scale) = units.log {
        let [least, most] = scale.range.map(|label| scale.apply(label));
        let top = most + HEADROOM * (most - least);
        let log = values + variances.min(MOST_LOG_VARIANCE) / 2.0;
        let undone = log.min(top).exp() * ((log - top).max(0.0) + 1.0);
        values = undone - scale.offset;
        variances = undone.square() * variances;
    }
    ExportedOutputs { values: (values - mean) / std, variances: (variances.sqrt() / std).square() }
}
