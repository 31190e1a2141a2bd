//! Whether a job is worth a GPU, and which kernels it would run there.
//!
//! A GPU costs some seconds for loading its driver and compiling shaders, and some microseconds for each kernel. A
//! small table runs tens of thousands of tiny kernels, and is done on the CPU by then. The rule looks only at sizes and
//! never at timings, so the same job gets the same device every time.

use crate::cases::KernelFamily::{self, GaussianProcesses, Images, Products, Sequences, Signals, Texts, Transformers};
use crate::data::{Dataset, Input};
use crate::model::{HeadSpec, Medium, Model, Pretrained};
use crate::nn::EncoderSpec;
use crate::recipes::{Method, Options};

/// About as much arithmetic as the CPU does while a GPU starts.
const MANY_FLOPS: f64 = 2e11;
/// The tokens of a usual text, and the pixels for which a convolution or a vision transformer uses each weight once.
const USUAL_TOKENS: f64 = 64.0;
const PIXELS_PER_USE: f64 = 16.0;
const PIXELS_PER_PRETRAINED_USE: f64 = 256.0;

/// The families of kernels that a job would run on a GPU. A job for the CPU has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Demand(pub Vec<KernelFamily>);

impl Demand {
    pub const CPU: Self = Self(Vec::new());

    /// For work that nothing is known about.
    pub fn any() -> Self {
        Self(KernelFamily::ALL.into())
    }

    fn of(families: impl IntoIterator<Item = (KernelFamily, bool)>) -> Self {
        let needed = families.into_iter().filter_map(|(family, is_needed)| is_needed.then_some(family));
        Self([Products].into_iter().chain(needed).collect())
    }

    /// For images of which nothing else is known yet.
    pub fn of_images(has_pretrained: bool) -> Self {
        Self::of([(Images, true), (Transformers, has_pretrained)])
    }

    pub fn of_training(data: &Dataset, options: &Options) -> Self {
        match options.objective {
            Some(_) => Self::any(),
            // `auto` spends a given time on `cpc`.
            None if options.method == Method::Auto && options.time.is_some() && data.examples.need_encoder() => {
                Self::any()
            }
            None => Self::of_method(options.method, data, options.pretrained.as_deref(), options.from.as_deref()),
        }
    }

    /// For choosing examples to label, which fits quick models as `auto` does.
    pub fn of_picking(data: &Dataset, pretrained: Option<&Pretrained>, model: Option<&Model>) -> Self {
        Self::of_method(Method::Auto, data, pretrained, model)
    }

    pub fn of_method(method: Method, data: &Dataset, pretrained: Option<&Pretrained>, earlier: Option<&Model>) -> Self {
        let labels = data.labeled().len();
        let has_pretrained = pretrained.is_some() || earlier.is_some_and(|model| model.has_pretrained_encoder());
        let trains_encoder = !matches!(method, Method::Auto | Method::Gp);
        let runs_encoder = has_pretrained || (data.examples.need_encoder() && trains_encoder);
        let is_on_host = matches!(method, Method::Forest | Method::Linear);
        let is_large = !is_on_host && (runs_encoder || data.examples.learnable().is_large(data, labels));
        let is_contrastive = matches!(method, Method::Cpc | Method::Ccpc | Method::CpcFixmatch);
        let may_fit_gp = !trains_encoder || data.labels.list().are_ordered();
        let of_input = Self::of_input(&data.schema.input, has_pretrained);
        let families = of_input.into_iter().chain([(Sequences, is_contrastive), (GaussianProcesses, may_fit_gp)]);
        if is_large { Self::of(families) } else { Self::CPU }
    }

    /// `examples` is the total number, even if they come in chunks.
    pub fn of_predicting(model: &Model, examples: usize) -> Self {
        let pixels =
            if let Input::Images(size) = model.schema().input { (size.width * size.height) as f64 } else { 0.0 };
        let uses_of_a_weight = |encoder: &EncoderSpec| match encoder.base() {
            EncoderSpec::Bag { .. } => 0.0,
            EncoderSpec::Bert(_) | EncoderSpec::Whisper(_) => USUAL_TOKENS,
            EncoderSpec::Pretrained { .. } | EncoderSpec::Vit(_) => pixels / PIXELS_PER_PRETRAINED_USE,
            EncoderSpec::Conv { .. } | EncoderSpec::Residual { .. } => pixels / PIXELS_PER_USE,
            // Most of its weights are in the dense layer, which runs once on each patch.
            EncoderSpec::Strided { grid, .. } => 2.0 * (*grid as f64).powi(2),
            EncoderSpec::Dictionary(_) => pixels,
            _ => 1.0,
        };
        // Trees run on the host, whatever the device.
        let members = model.members.iter().filter(|member| !matches!(member.architecture.head, HeadSpec::Trees(_)));
        let trunk = model.trunk.iter().map(|trunk| (&trunk.network, &trunk.arrays));
        let networks = trunk.chain(members.map(|member| (&member.architecture.network, &member.arrays)));
        let uses = networks.map(|(network, arrays)| {
            arrays.values().map(|array| array.values.len() as f64).sum::<f64>() * uses_of_a_weight(&network.encoder)
        });
        // A Gaussian process stores its labels, and takes a product with an n x n factor for each example.
        let of_gps = model.members.iter().filter(|member| matches!(member.architecture.head, HeadSpec::Gp(_))).count();
        let flops = 2.0 * uses.sum::<f64>() + of_gps as f64 * (model.labeled.len() as f64).powi(2);
        let of_input = Self::of_input(&model.schema().input, model.has_pretrained_encoder());
        let families = of_input.into_iter().chain([(GaussianProcesses, of_gps > 0)]);
        if flops * examples as f64 >= MANY_FLOPS { Self::of(families) } else { Self::CPU }
    }

    pub fn of_encoder(pretrained: &Pretrained) -> Self {
        let of_input = match pretrained.medium() {
            Medium::Images => Images,
            Medium::Texts => Texts,
            Medium::Sounds => Signals,
        };
        Self::of([(of_input, true), (Transformers, pretrained.is_transformer())])
    }

    fn of_input(input: &Input, has_pretrained: bool) -> [(KernelFamily, bool); 4] {
        let is_of_texts = matches!(input, Input::Text { .. } | Input::Mixed { .. });
        [
            (Images, matches!(input, Input::Images(_))),
            (Texts, is_of_texts),
            (Signals, input.is_of_recordings()),
            (Transformers, has_pretrained),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Examples;
    use crate::data::ImageSize;

    #[test]
    fn small_tables_and_terms_stay_on_the_cpu_and_networks_and_large_gps_do_not() {
        let labels = |count: usize| (0..2000).map(move |i| (i < count).then_some(["a", "b"][i % 2]));
        let of = |examples: &Examples, count, method| {
            Demand::of_method(method, &Dataset::classification(examples.clone(), labels(count)).unwrap(), None, None).0
        };
        let rows = &Examples::rows((0..2000).map(|i| [f64::from(i)])).unwrap();
        let texts = &Examples::texts(vec!["a text"; 2000]);
        let images = |side| {
            Examples::images(ImageSize { height: side, width: side, channels: 1 }, vec![0; 2000 * side * side]).unwrap()
        };
        for (examples, count, method) in [
            (rows, 100, Method::Auto),
            (rows, 2000, Method::Forest),
            (texts, 2000, Method::Auto),
            (&images(8), 100, Method::Auto),
        ] {
            assert_eq!(of(examples, count, method), []);
        }
        assert_eq!(of(rows, 1000, Method::Auto), [Products, GaussianProcesses]);
        assert_eq!(of(texts, 100, Method::Cpc), [Products, Texts, Sequences]);
        assert_eq!(of(&images(8), 100, Method::Supervised), [Products, Images]);
        assert_eq!(of(&images(48), 100, Method::Auto), [Products, Images, GaussianProcesses]);
    }
}
