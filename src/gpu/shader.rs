//! Shader templates: from a `.wgsl` file and a choice of options to a validated naga module.
//!
//! A template is WGSL with MiniJinja lines that start with `#` (`#include`, `#if`, `#for`) and `{{ values }}`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::name::Name;
use crate::{Error, Result};

/// Only the variants that are named for them use the last three, and only on an adapter that has them.
const CAPABILITIES: Capabilities = Capabilities::IMMEDIATES
    .union(Capabilities::SUBGROUP)
    .union(Capabilities::SHADER_FLOAT16)
    .union(Capabilities::COOPERATIVE_MATRIX);

/// An option's name, and every value that it may take.
type Choices = (&'static str, &'static [&'static str]);

/// A compute shader template with one entry point.
#[derive(Debug)]
pub struct Shader {
    name: &'static str,
    source: &'static str,
    options: &'static [Choices],
    trusted: bool,
}

/// A shader with a value for each of its options.
#[derive(Clone, Debug)]
pub struct Variant {
    pub(super) shader: &'static Shader,
    values: Vec<&'static str>,
}

/// Declares a built-in shader: its path under `shaders/`, then its options and their values.
macro_rules! shader {
    ($path:literal $(, $option:ident: $values:expr)* $(,)?) => {
        $crate::gpu::Shader::built_in(
            $path,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl")),
            &[$((stringify!($option), &$values)),*],
        )
    };
}
pub(crate) use shader;

/// The files that a template can `#include`.
static INCLUDES: &[Shader] = &[
    shader!("common/each"),
    shader!("common/math"),
    shader!("common/pack"),
    shader!("common/random"),
    shader!("common/rows"),
    shader!("gemm/cooperative_tiles"),
    shader!("gemm/core"),
    shader!("gemm/extensions"),
    shader!("gemm/finish"),
    shader!("gemm/params"),
    shader!("gemm/register_tiles"),
    shader!("gemm/workgroup_tiles"),
    shader!("conv/geometry"),
    shader!("gp/layout"),
    shader!("gru/gates"),
    shader!("image/pixel"),
    shader!("norm/row"),
    shader!("optim/status"),
];

static TEMPLATES: LazyLock<Result<Environment<'static>, minijinja::Error>> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().line_statement_prefix("#").keep_trailing_newline(true).build()?);
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    for include in INCLUDES {
        templates.add_template(include.name, include.source)?;
    }
    Ok(templates)
});

impl Shader {
    /// A shader of your own. It always runs with bounds checks.
    pub const fn new(name: &'static str, source: &'static str, options: &'static [Choices]) -> Self {
        Self { name, source, options, trusted: false }
    }

    /// A shader whose launcher checks every size, so that it may run without bounds checks.
    pub(crate) const fn built_in(name: &'static str, source: &'static str, options: &'static [Choices]) -> Self {
        Self { name, source, options, trusted: true }
    }

    /// The shader's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Every combination of its options. No other can be launched.
    #[doc(hidden)]
    pub fn variants(&'static self) -> Vec<Variant> {
        let count = self.options.iter().map(|(_, values)| values.len()).product();
        (0..count).map(|index| self.variant(index)).collect()
    }

    pub(super) fn is_trusted(&self) -> bool {
        self.trusted
    }

    /// The index in [`Self::variants`] of the one with the `chosen` values.
    pub(super) fn variant_index(&self, chosen: &[(Name, &str)]) -> Result<usize> {
        self.options.iter().try_fold(0, |index, (option, allowed)| {
            let place = Name::of(option).find(chosen).and_then(|value| allowed.iter().position(|&it| it == value));
            let refusal = || Error::Device(format!("{}: {option} must be one of {allowed:?}", self.name));
            Ok(index * allowed.len() + place.ok_or_else(refusal)?)
        })
    }

    pub(super) fn variant(&'static self, mut index: usize) -> Variant {
        let mut values = Vec::new();
        for (_, allowed) in self.options.iter().rev() {
            values.insert(0, allowed[index % allowed.len()]);
            index /= allowed.len();
        }
        Variant { shader: self, values }
    }
}

impl Variant {
    /// The variant as plain WGSL.
    pub fn wgsl(&self) -> Result<String> {
        let value = |text: &str| text.parse::<u32>().map_or_else(|_| Value::from(text), Value::from);
        let context: BTreeMap<_, _> =
            self.shader.options.iter().zip(&self.values).map(|((option, _), text)| (*option, value(text))).collect();
        let templates = TEMPLATES.as_ref().map_err(|cause| self.failure(cause))?;
        templates
            .render_named_str(self.shader.name, self.shader.source, context)
            .map_err(|e| self.failure(format!("{e:#}")))
    }

    /// The variant, parsed and validated. Needs no GPU.
    pub fn module(&self) -> Result<(naga::Module, ModuleInfo)> {
        self.parse(&self.wgsl()?)
    }

    pub(super) fn parse(&self, wgsl: &str) -> Result<(naga::Module, ModuleInfo)> {
        let module = naga::front::wgsl::parse_str(wgsl).map_err(|e| self.failure(e.emit_to_string(wgsl)))?;
        let info = Validator::new(ValidationFlags::all(), CAPABILITIES)
            .validate(&module)
            .map_err(|e| self.failure(e.emit_to_string(wgsl)))?;
        Ok((module, info))
    }

    pub(super) fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::Device(format!("{self}: {cause}"))
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}[{}]", self.shader.name, self.values.join(" "))
    }
}
