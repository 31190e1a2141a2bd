//! The native back end, on each instruction set of the machine. Nothing here needs an adapter, so `make test-neon`
//! can run it under an emulator.

use std::num::NonZero;

use scant::autograd::{Tensor, Transpose};
use scant::cases::checks;
use scant::gpu::{Gpu, Shader};
use scant::nn::{AdamW, Builder, Init, Role};
use scant::{Error, Key, Result};

use crate::catalogue::assert_pass;
use crate::{every_native_path, native, native_with};

#[test]
fn every_instruction_set_matches_the_references() {
    let devices = every_native_path(|options| options.poison_buffers = true);
    assert!(devices.len() > usize::from(cfg!(target_arch = "aarch64")), "NEON is missing");
    devices.iter().for_each(|gpu| assert_pass(gpu, &checks()));
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let with_threads =
        |threads| every_native_path(|options| (options.threads, options.always_share) = (NonZero::new(threads), true));
    let (alone, shared) = (with_threads(1), [2, 3, 7].map(with_threads));
    for case in checks() {
        let bits =
            |gpu: &Gpu| Vec::from_iter(case.results_and_gradients(gpu).unwrap().concat().into_iter().map(f32::to_bits));
        for (path, alone) in alone.iter().enumerate() {
            let expected = bits(alone);
            assert!(shared.iter().all(|devices| bits(&devices[path]) == expected), "{}, {}", case.name(), alone.info());
        }
    }
}

#[test]
fn a_batch_of_more_products_than_one_round_of_jobs_is_whole() -> Result<()> {
    let gpu = native_with(|options| options.threads = NonZero::new(3));
    let values = Vec::from_iter((0..10_000).map(|value| value as f32));
    let products =
        Tensor::new(&gpu, &values, &[10_000, 1, 1])?.matmul(&Tensor::full(&gpu, 1.0, &[1, 16])?, Transpose::Neither)?;
    assert_eq!(products.mean_axis(2)?.to_vec()?, values);
    Ok(())
}

#[test]
fn parameters_that_meet_themselves_or_another_device_are_errors() -> Result<()> {
    let mut builder = Builder::random(1, Key(0));
    builder.declare("weight", &[4], Role::Weight, Init::Constant(1.0))?;
    let parameters = builder.build(&native())?;
    assert!(matches!(parameters.move_toward(&parameters, 0.5), Err(Error::Device(_))));
    assert!(matches!(AdamW::new(&native(), &parameters), Err(Error::Device(_))));
    Ok(())
}

#[test]
fn a_shader_and_another_devices_tensor_are_errors() -> Result<()> {
    static NOTHING: Shader = Shader::new("nothing", "@compute @workgroup_size(1) fn main() {}", &[]);
    let gpu = native();
    assert!(gpu.launch(&NOTHING).groups(1).unwrap_err().to_string().contains("needs a wgpu adapter"));
    let [own, other] = [&gpu, &native()].map(|gpu| Tensor::full(gpu, 1.0, &[2, 2]).unwrap());
    assert!(matches!(own.matmul(&other, Transpose::Neither), Err(Error::Device(_))));
    assert_eq!(own.sum()?.to_vec()?, [4.0]);
    Ok(())
}
