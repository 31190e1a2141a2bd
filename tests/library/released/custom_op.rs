//! An op of your own: a WGSL kernel with its backward pass, on the same tape as the built-in ones.

use scant::Result;
use scant::autograd::{Tape, Tensor};
use scant::gpu::{Buffer, Gpu, Shader};

static SOFTPLUS: Shader =
    Shader::new("softplus", include_str!("softplus.wgsl"), &[("direction", &["forward", "backward"])]);

/// The backward pass, where there is a `gradient`.
fn launch(x: &Buffer, gradient: Option<&Buffer>) -> Result<Buffer> {
    let result = x.gpu().alloc(x.len())?;
    (x.gpu().launch(&SOFTPLUS))
        .option("direction", if gradient.is_some() { "backward" } else { "forward" })
        .buffer("x", x)
        .buffer("gradient", gradient)
        .buffer("result", &result)
        .threads(x.len())?;
    Ok(result)
}

fn softplus(x: &Tensor) -> Result<Tensor> {
    let input = x.buffer().clone();
    Tensor::from_op("softplus", [x], launch(&input, None)?, x.shape(), move |gradient, _wanted| {
        Ok([Some(launch(&input, Some(&gradient))?)])
    })
}

fn main() -> Result<()> {
    let (gpu, tape, values) = (Gpu::new()?, Tape::new(), [-90.0, -1.0, 0.0, 2.0, 90.0]);
    let x = tape.watch(&Tensor::new(&gpu, &values, &[5])?);
    let loss = softplus(&x)?.square()?.sum()?;
    let gradient = tape.backward(&loss)?.of(&x).expect("the loss depends on x").to_vec()?;
    for (x, got) in values.map(f64::from).into_iter().zip(gradient) {
        let expected = 2.0 * x.exp().ln_1p() / (1.0 + (-x).exp());
        println!("at {x:3}: {got:9.5}, against {expected:9.5}");
        assert!((f64::from(got) - expected).abs() < 1e-4);
    }
    Ok(())
}

#[test]
fn its_gradient_is_right() -> Result<()> {
    main()
}
