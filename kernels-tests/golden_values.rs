//! Losses and gradients against PyTorch in float64. `golden/make.py` wrote the files.

use std::collections::BTreeMap;
use std::rc::Rc;

use safetensors::{Dtype, SafeTensors};
use scant::autograd::{Activation, Faults, GpData, Sliding, Tape, Tensor};
use scant::cases::relative_error;
use scant::data::{BatchSize, Examples, ImageSize, Images, Sampler};
use scant::gpu::Gpu;
use scant::nn::{
    AdamW, Array, Arrays, Augment, Augmentation, Builder, Clipping, Encoder, GpHead, GpKernel, Gru, Init, Inputs,
    Linear, Network, Parameters, Parts, Pooling, Preprocessing, Rates, Role, Weights,
};
use scant::objectives::{
    Bsvm, Ccpc, CcpcDraws, ClassifierSettings, ContextSettings, Cpc, CpcFixMatch, FixMatch, GaussianProcess, Head,
    Jitter, MeanTeacher, Objective, Targets,
};
use scant::train::{Plan, Schedule, Trainer};
use scant::{Key, Result};

use crate::{FAMILIES, every_native_path, wgsl_of};

struct Golden {
    gpu: Gpu,
    entries: BTreeMap<String, (Vec<usize>, Vec<f64>)>,
    tolerance: f64,
}

/// Declares two tests of each case: one in both families of tiles, and one on each instruction set.
macro_rules! on_both_back_ends {
    ($($case:ident),*) => {
        mod wgsl {
            $(#[test]
            fn $case() -> scant::Result<()> {
                super::$case(super::FAMILIES.map(super::wgsl_of).into())
            })*
        }
        mod native {
            $(#[test]
            fn $case() -> scant::Result<()> {
                super::$case(super::every_native_path(|_| {}))
            })*
        }
    };
}

on_both_back_ends!(
    gru,
    conv2d,
    cpc,
    ccpc,
    fixmatch,
    cpc_fixmatch,
    mean_teacher,
    ssdkl,
    gp,
    adamw,
    margin,
    directions,
    bsvm
);

/// Runs `test` on the file, on each device.
fn with_golden(devices: Vec<Gpu>, name: &str, tolerance: f64, test: impl Fn(&Golden) -> Result<()>) -> Result<()> {
    let bytes =
        std::fs::read(format!("{}/kernels-tests/golden/{name}.safetensors", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let entries = SafeTensors::deserialize(&bytes).unwrap().tensors().into_iter().map(|(name, view)| {
        let values = match view.dtype() {
            Dtype::F64 => bytemuck::pod_collect_to_vec(view.data()),
            Dtype::F32 => bytemuck::pod_collect_to_vec::<_, f32>(view.data()).into_iter().map(f64::from).collect(),
            _ => bytemuck::pod_collect_to_vec::<_, i32>(view.data()).into_iter().map(f64::from).collect(),
        };
        (name, (view.shape().to_vec(), values))
    });
    let entries: BTreeMap<_, _> = entries.collect();
    devices.into_iter().try_for_each(|gpu| test(&Golden { gpu, entries: entries.clone(), tolerance }))
}

impl Golden {
    fn values(&self, input: &str) -> Vec<f32> {
        self.entries[&format!("in.{input}")].1.iter().map(|&value| value as f32).collect()
    }

    fn tensor(&self, input: &str) -> Result<Tensor> {
        Tensor::new(&self.gpu, &self.values(input), &self.entries[&format!("in.{input}")].0)
    }

    /// Each input that has a gradient, as one member's parameter under the name that `rename` gives.
    fn arrays(&self, rename: impl Fn(&str) -> String) -> Arrays {
        let array = |(input, shape): (&str, &Vec<usize>)| {
            let ones = if input.starts_with("log_") { 3 - shape.len() } else { 1 };
            (rename(input), Array { shape: [vec![1; ones], shape.clone()].concat(), values: self.values(input) })
        };
        self.learned().map(|input| (input, &self.entries[&format!("in.{input}")].0)).map(array).collect()
    }

    fn learned(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().filter_map(|name| name.strip_prefix("grad."))
    }

    fn assert_close(&self, name: &str, got: &Tensor) {
        self.assert_values(name, &got.to_vec().unwrap());
    }

    fn assert_values(&self, name: &str, got: &[f32]) {
        let error = relative_error(got, &self.entries[name].1);
        assert!(error <= self.tolerance, "{name} is off by {error:e} in {:?} tiles", self.gpu.family());
    }

    /// Checks the loss and every gradient in the file. `loss` finds the inputs that are no parameters by name.
    fn assert_loss(
        &self,
        parameters: &Parameters,
        rename: impl Fn(&str) -> String,
        loss: impl FnOnce(&Weights, &BTreeMap<&str, Tensor>) -> Result<Tensor>,
    ) -> Result<()> {
        let tape = Tape::new();
        let weights = parameters.watch(&tape, |_| true);
        let watch = |input| match parameters.find(&rename(input)) {
            Some(param) => Ok((input, weights[param].clone())),
            None => Ok((input, tape.watch(&self.tensor(input)?))),
        };
        let inputs = self.learned().map(watch).collect::<Result<BTreeMap<_, _>>>()?;
        let loss = loss(&weights, &inputs)?;
        self.assert_close("out.loss", &loss);
        let gradients = tape.backward(&loss)?;
        for (input, tensor) in &inputs {
            let own = parameters.locate(&rename(input)).map_or(0..tensor.len(), |(_, elements)| elements);
            self.assert_values(&format!("grad.{input}"), &gradients.of(tensor).unwrap().to_vec()?[own]);
        }
        Ok(())
    }
}

fn gru(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "gru", 1e-4, |golden| {
        let arrays = golden.arrays(str::to_owned);
        let mut builder = Builder::stored(1, &arrays);
        let gru = Gru::new(&mut builder, "gru", 5, 7)?;
        golden.assert_loss(&builder.build(&golden.gpu)?, str::to_owned, |weights, inputs| {
            let state = gru.last_state(weights, &inputs["x"])?;
            golden.assert_close("out.state", &state);
            state.mul(&golden.tensor("probe")?)?.sum()
        })
    })
}

fn conv2d(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "conv2d", 1e-4, |golden| {
        golden.assert_loss(&Builder::stored(1, &Arrays::new()).build(&golden.gpu)?, str::to_owned, |_, p| {
            let hidden = p["x"].conv2d(&p["w1"], &p["b1"], Sliding { stride: 2, padding: [1, 1] }, Activation::Relu)?;
            let y = hidden.conv2d(&p["w2"], &p["b2"], Sliding { stride: 2, padding: [0, 0] }, Activation::Identity)?;
            golden.assert_close("out.y", &y);
            y.mul(&golden.tensor("probe")?)?.sum()
        })
    })
}

const CONTEXT: ContextSettings = ContextSettings { parts: 2, skipped: 0, units: 7, reduced_width: None };

fn parameter_name(input: &str) -> String {
    match input.strip_prefix("classifier") {
        Some(rest) => format!("head{rest}"),
        None if ["encoder", "decoder", "bsvm"].iter().any(|own| input.starts_with(own)) => input.into(),
        None if input.ends_with('w') => format!("cpc.{}predictors", input.trim_end_matches('w')),
        None => format!("cpc.{input}"),
    }
}

impl Golden {
    fn labels(&self) -> Vec<u32> {
        self.values("labels").into_iter().map(|label| label as u32).collect()
    }

    fn classifier(&self) -> ClassifierSettings {
        let (labels, batch) = (Targets::single(self.labels(), 1), BatchSize { labeled: 2, unlabeled: 3 });
        ClassifierSettings { parts: [3, 5, 6], pooling: Pooling::Mean, classes: 4, labels, batch, head: Head::Softmax }
    }

    fn parts(&self, features: &Tensor) -> Result<Parts> {
        let real = Some(self.values("mask").into_iter().map(|mask| mask > 0.0).collect());
        Ok(Parts { features: features.reshape(&[1, 5, 3, 5, 6])?, real })
    }
}

fn cpc(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "cpc", 1e-4, |golden| {
        let arrays = golden.arrays(parameter_name);
        let mut builder = Builder::stored(1, &arrays);
        let cpc = Cpc::new(&mut builder, golden.classifier(), CONTEXT, golden.values("rho")[0])?;
        golden.assert_loss(&builder.build(&golden.gpu)?, parameter_name, |weights, inputs| {
            let terms = cpc.terms(weights, &golden.parts(&inputs["z"])?, &golden.labels(), &golden.tensor("noise")?)?;
            golden.assert_close("out.logits", &terms.logits);
            golden.assert_close("out.nce", &terms.nce);
            golden.assert_close("out.cross_entropy", &terms.cross_entropy);
            Ok(terms.loss)
        })
    })
}

fn ccpc(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "ccpc", 1e-4, |golden| {
        let arrays = golden.arrays(parameter_name);
        let mut builder = Builder::stored(1, &arrays);
        let ccpc = Ccpc::new(&mut builder, golden.classifier(), CONTEXT, golden.values("rho")[0])?;
        let (noise, gumbel) = (golden.tensor("noise")?, golden.tensor("gumbel")?);
        let draws = CcpcDraws { noise, gumbel, temperature: golden.values("temperature")[0] };
        golden.assert_loss(&builder.build(&golden.gpu)?, parameter_name, |weights, inputs| {
            let terms = ccpc.terms(weights, &golden.parts(&inputs["z"])?, &golden.labels(), &draws)?;
            golden.assert_close("out.nce", &terms.nce);
            golden.assert_close("out.kl_context", &terms.kl_context);
            golden.assert_close("out.kl_label", &terms.kl_label);
            Ok(terms.loss)
        })
    })
}

fn margin(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "margin", 1e-4, |golden| {
        let arrays = golden.arrays(parameter_name);
        let mut builder = Builder::stored(1, &arrays);
        let classifier = ClassifierSettings { head: Head::Margin, ..golden.classifier() };
        let cpc = Cpc::new(&mut builder, classifier, CONTEXT, golden.values("rho")[0])?;
        golden.assert_loss(&builder.build(&golden.gpu)?, parameter_name, |weights, inputs| {
            let terms = cpc.terms(weights, &golden.parts(&inputs["z"])?, &golden.labels(), &golden.tensor("noise")?)?;
            golden.assert_close("out.hinge", &terms.cross_entropy);
            Ok(terms.loss)
        })
    })
}

/// Our departures from the published `ccpc`.
fn directions(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "directions", 1e-4, |golden| {
        let arrays = golden.arrays(parameter_name);
        let mut builder = Builder::stored(1, &arrays);
        let settings = ClassifierSettings { parts: [3, 3, 6], ..golden.classifier() };
        let ccpc = Ccpc::new(&mut builder, settings, ContextSettings { parts: 1, ..CONTEXT }, golden.values("rho")[0])?;
        let ccpc = ccpc.with_class_shares().in_all_directions(&mut builder)?;
        let (noise, gumbel) = (golden.tensor("noise")?, golden.tensor("gumbel")?);
        let draws = CcpcDraws { noise, gumbel, temperature: golden.values("temperature")[0] };
        golden.assert_loss(&builder.build(&golden.gpu)?, parameter_name, |weights, inputs| {
            let parts = Parts { features: inputs["z"].reshape(&[1, 5, 3, 3, 6])?, real: None };
            let terms = ccpc.terms(weights, &parts, &golden.labels(), &draws)?;
            golden.assert_close("out.kl_label", &terms.kl_label);
            Ok(terms.loss)
        })
    })
}

fn bsvm(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "bsvm", 1e-4, |golden| {
        let arrays = golden.arrays(parameter_name);
        let mut builder = Builder::stored(1, &arrays);
        let size = ImageSize { height: 7, width: 6, channels: 2 };
        let classifier = ClassifierSettings { head: Head::Margin, ..golden.classifier() };
        let bsvm = Bsvm::new(&mut builder, classifier, size, golden.values("weight")[0])?;
        golden.assert_loss(&builder.build(&golden.gpu)?, parameter_name, |weights, inputs| {
            let (noise, pixels) = (golden.tensor("noise")?, golden.tensor("pixels")?);
            let terms = bsvm.terms(weights, [&inputs["means"], &noise], &pixels, &golden.labels())?;
            golden.assert_close("out.reconstruction", &terms.reconstruction);
            golden.assert_close("out.kl", &terms.kl);
            golden.assert_close("out.labeled", &terms.labeled);
            Ok(terms.loss)
        })
    })
}

/// The examples of a batch in the cases that train on views.
const VIEW_BATCH: BatchSize = BatchSize { labeled: 4, unlabeled: 20 };

/// The network of `encode` in `make.py`. It reads the file's views in place of the images, so that the reference need
/// not repeat our random augmentations.
struct StoredViews {
    layer: Linear,
    /// The inputs `weak`, `other_weak` and `strong`.
    views: [Vec<f32>; 3],
}

impl Encoder for StoredViews {
    fn shape(&self) -> [usize; 3] {
        [3, 5, 6]
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let (images, [weak, other_weak, strong]) = (inputs.values()?, &self.views);
        let count = images.shape()[0];
        // A pass that leaves out the labeled examples is the one that makes the targets.
        let first = VIEW_BATCH.labeled + VIEW_BATCH.unlabeled - count;
        let weak = if first == 0 { weak } else { other_weak };
        let mut rows = Vec::new();
        for (example, pixels) in (first..).zip(images.to_vec()?.chunks(images.len() / count)) {
            // The images are plain grey, which only a strong view changes.
            let is_weak = pixels.iter().all(|pixel| (pixel - 0.4).abs() < 1e-3);
            rows.extend(&if is_weak { weak } else { strong }[example * 3 * 5 * 5..][..3 * 5 * 5]);
        }
        let rows = Tensor::new(images.gpu(), &rows, &[count * 3 * 5, 5])?;
        let features = self.layer.forward(weights, &rows, Activation::Identity)?.tanh()?;
        Ok(Parts { features: features.reshape(&[1, count, 3, 5, 6])?, real: None })
    }
}

impl Golden {
    /// Runs the real training loop for `steps` steps, and checks each step's loss and the last one's gradients.
    fn assert_training<O: Objective + 'static>(
        &self,
        steps: usize,
        objective: impl FnOnce(&mut Builder, ClassifierSettings, f32) -> Result<O>,
    ) -> Result<()> {
        let arrays = self.arrays(parameter_name);
        let mut builder = Builder::stored(1, &arrays);
        let layer = Linear::new(&mut builder, "encoder", 5, 6)?;
        let encoder = Rc::new(StoredViews { layer, views: ["weak", "other_weak", "strong"].map(|it| self.values(it)) });
        let settings = ClassifierSettings { batch: VIEW_BATCH, ..self.classifier() };
        let objective = Box::new(objective(&mut builder, settings, self.values("unlabeled_weight")[0])?);

        let (size, count) = (ImageSize { height: 8, width: 8, channels: 1 }, VIEW_BATCH.labeled + VIEW_BATCH.unlabeled);
        let examples = Examples::Images(Images { size, pixels: vec![102; count * 64].into() });
        let sampler = Sampler::new((0..VIEW_BATCH.labeled).collect(), (VIEW_BATCH.labeled..count).collect(), Key(0));
        let preprocessing = Preprocessing::Pixels { size, mean: 0.0, std: 1.0 };
        let network = Network { gpu: self.gpu.clone(), preprocessing, encoder, pooling: Pooling::Mean };
        let plan = Plan {
            stage: "golden".into(),
            steps,
            time: None,
            rates: Rates { network: 0.05, kernel: 0.0, weight_decay: 0.0, clipping: Clipping::None },
            schedule: Schedule::Constant,
            precision: Default::default(),
            augmentation: Augmentation { strength: Augment::Weak, ..Augmentation::NONE },
            key: Key(0),
        };
        let mut trainer = Trainer::new(network, objective, builder.build(&self.gpu)?, &examples, sampler, plan)?;
        let mut losses = Vec::new();
        trainer.run(&mut |progress| {
            losses.extend(progress.loss);
            Ok(())
        })?;

        let (earlier, last) = losses.split_at(steps - 1);
        if steps > 1 {
            self.assert_values("out.earlier_losses", earlier);
        }
        self.assert_values("out.loss", last);
        let gradients = trainer.gradients()?;
        for input in self.learned() {
            self.assert_values(&format!("grad.{input}"), &gradients[&parameter_name(input)].values);
        }
        Ok(())
    }
}

fn fixmatch(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "fixmatch", 1e-4, |golden| golden.assert_training(1, FixMatch::new))
}

fn cpc_fixmatch(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "cpc_fixmatch", 1e-4, |golden| {
        golden.assert_training(1, |builder, settings, weight| CpcFixMatch::new(builder, settings, CONTEXT, weight))
    })
}

/// From the third step on, the loss depends on the teacher's moving average.
fn mean_teacher(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "mean_teacher", 1e-4, |golden| golden.assert_training(5, MeanTeacher::new))
}

fn ssdkl(devices: Vec<Gpu>) -> Result<()> {
    let rename = |input: &str| format!("gp.{}", input.replace("log_length", "log_lengths"));
    with_golden(devices, "ssdkl", 1e-3, |golden| {
        let (arrays, faults) = (golden.arrays(rename), &Faults::new(&golden.gpu)?);
        let mut builder = Builder::stored(1, &arrays);
        let objective = GaussianProcess {
            head: GpHead::new(&mut builder, GpKernel::Rbf, 2)?,
            prior: None,
            targets: Targets::single(golden.values("y"), 1),
            alphas: golden.values("alpha"),
            batch: BatchSize { labeled: 70, unlabeled: 45 },
            jitter: Jitter(0.0),
        };
        golden.assert_loss(&builder.build(&golden.gpu)?, rename, |weights, inputs| {
            let (labeled, unlabeled) =
                (&inputs["labeled"].reshape(&[1, 70, 2])?, &inputs["unlabeled"].reshape(&[1, 45, 2])?);
            let head = &objective.head;
            let data = GpData {
                covariance: &head.covariance(weights, labeled, labeled)?,
                noise: &head.noise(weights, 0.0)?,
                targets: &golden.tensor("y")?.reshape(&[1, 70, 1])?,
                mask: &Tensor::full(&golden.gpu, 1.0, &[1, 70])?,
            };
            let cross = head.covariance(weights, labeled, unlabeled)?;
            let [mean, explained] = data.posterior(faults)?.predict(&cross)?;
            golden.assert_close("out.nll", &data.loss_terms(&cross, faults)?.nll);
            golden.assert_close("out.mean", &mean);
            golden.assert_close("out.variance", &head.variance(weights, unlabeled)?.sub(&explained)?);
            objective.loss_of(weights, labeled, &Vec::from_iter(0..70), unlabeled, faults)
        })
    })
}

fn gp(devices: Vec<Gpu>) -> Result<()> {
    let rename = |input: &str| format!("gp.{input}");
    with_golden(devices, "gp", 1e-3, |golden| {
        let (arrays, faults) = (golden.arrays(rename), &Faults::new(&golden.gpu)?);
        let mut builder = Builder::stored(1, &arrays);
        let objective = GaussianProcess {
            head: GpHead::new(&mut builder, GpKernel::Smooth, 5)?,
            prior: None,
            targets: Targets::single(golden.values("y"), 1),
            alphas: vec![0.0],
            batch: BatchSize { labeled: 40, unlabeled: 0 },
            jitter: Jitter(0.0),
        };
        golden.assert_loss(&builder.build(&golden.gpu)?, rename, |weights, inputs| {
            let (labeled, none) = (inputs["x"].reshape(&[1, 40, 5])?, Tensor::new(&golden.gpu, &[], &[1, 0, 5])?);
            objective.loss_of(weights, &labeled, &Vec::from_iter(0..40), &none, faults)
        })
    })
}

fn adamw(devices: Vec<Gpu>) -> Result<()> {
    with_golden(devices, "adamw", 1e-4, |golden| {
        let arrays = Arrays::from([("weight".into(), Array { shape: vec![1, 37], values: golden.values("weight") })]);
        let mut builder = Builder::stored(1, &arrays);
        let weight = builder.declare("weight", &[37], Role::Weight, Init::Constant(0.0))?;
        let parameters = builder.build(&golden.gpu)?;
        let optimizer = AdamW::new(&golden.gpu, &parameters)?;
        for step in 0..5 {
            let tape = Tape::new();
            let weights = parameters.watch(&tape, |_| true);
            let loss = weights[weight].mul(&golden.tensor("grads")?.narrow(0, step..step + 1)?)?.sum()?;
            let rates = Rates { network: 0.01, kernel: 0.0, weight_decay: 0.1, clipping: Clipping::None };
            optimizer.step(&parameters, &weights, &loss, &tape.backward(&loss)?, rates)?;
        }
        golden.assert_close("out.weight", &parameters.weights()[weight]);
        Ok(())
    })
}
