//! Every tile of the matrix product against every other, bit for bit.
//!
//! Tuning picks a tile by the clock, so a seed repeats its model only if all tiles give the same bits. They add in the
//! same order, but a driver may fuse the multiply-adds of one tile and not those of another, as DX12's `mad` allows.

use super::case::Values;
use super::matmul::{matrix, rows_of};
use super::{Case, spelled};
use crate::Error;
use crate::autograd::{Tensor, Transpose};
use crate::gpu::{Backend, Gpu};
use crate::kernels::gemm::usable_tiles;

/// One size is enough, as each layout would compile every tile again, and all of them share the loop that adds. This
/// one goes past the edge of the largest tile, and ends within a slab of k.
pub(super) fn checks() -> Vec<Case> {
    vec![product([132, 136, 52])]
}

fn product(size @ [m, n, k]: [usize; 3]) -> Case {
    let run = |gpu: &Gpu, x: &[Tensor]| {
        let multiply = || x[0].matmul(&x[1], Transpose::Neither);
        let (product, tiles) = match gpu.backend() {
            Backend::Wgsl => (gpu.with_tile(0, multiply)?, usable_tiles(gpu)),
            Backend::Native => (multiply()?, Vec::new()),
        };
        let expected = product.to_vec()?;
        for (index, tile) in tiles.iter().enumerate().skip(1) {
            let got = gpu.with_tile(index, multiply)?.to_vec()?;
            let gaps = got.iter().zip(&expected).filter(|(got, expected)| got.to_bits() != expected.to_bits());
            if let Some(gap) = gaps.map(|(got, expected)| (got - expected).abs()).max_by(f32::total_cmp) {
                return Err(Error::Check(format!(
                    "the tiles {} and {tile} differ by up to {gap:.1e}, so a seed may not repeat its model exactly",
                    tiles[0]
                )));
            }
        }
        Ok(vec![product])
    };
    let reference = move |x: &[Values]| vec![rows_of(&(matrix(&x[0], 0, m, k) * matrix(&x[1], 0, k, n)))];
    Case::kernel(format!("tiles/{}", spelled(&size)), &[&[m, k], &[k, n]], run, reference)
}
