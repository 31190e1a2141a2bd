//! Random numbers, against Threefry on the host.

use super::Case;
use crate::Key;
use crate::autograd::Tensor;

const KEY: Key = Key(0x0123_4567_89ab_cdef);

pub(super) fn checks() -> Vec<Case> {
    let case = |len: usize| {
        let run = move |gpu: &_, _: &_| Ok(vec![Tensor::uniform(gpu, KEY, &[len])?, Tensor::normal(gpu, KEY, &[len])?]);
        let reference = move |_: &_| {
            let unit = |bits: u32| (f64::from(bits >> 9) + 0.5) / f64::from(1 << 23);
            let pairs = || (0..len as u32).map(|i| threefry([KEY.0 as u32, (KEY.0 >> 32) as u32], [i, 0]).map(unit));
            let normal = |[u, v]: [f64; 2]| (-2.0 * u.ln()).sqrt() * (std::f64::consts::TAU * (v - 0.5)).cos();
            vec![pairs().map(|[u, _]| u).collect(), pairs().map(normal).collect()]
        };
        Case::kernel(format!("random/{len}"), &[], run, reference)
    };
    [5, 63, 65, 300].map(case).into()
}

fn threefry(key: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    let keys = [key[0], key[1], key[0] ^ key[1] ^ 0x1bd1_1bda];
    let inject = |[a, b]: [u32; 2], n: usize| {
        [a.wrapping_add(keys[n % 3]), b.wrapping_add(keys[(n + 1) % 3]).wrapping_add(n as u32)]
    };
    (0..20).fold(inject(counter, 0), |[a, b], round| {
        let sum = a.wrapping_add(b);
        let mixed = [sum, b.rotate_left([13, 15, 26, 6, 17, 29, 16, 24][round % 8]) ^ sum];
        if round % 4 == 3 { inject(mixed, round / 4 + 1) } else { mixed }
    })
}

#[cfg(test)]
mod tests {
    /// The known answers of the Random123 library.
    #[test]
    fn the_reference_is_threefry() {
        assert_eq!(super::threefry([0, 0], [0, 0]), [0x6b20_0159, 0x99ba_4efe]);
        assert_eq!(super::threefry([0x1319_8a2e, 0x0370_7344], [0x243f_6a88, 0x85a3_08d3]), [0xc492_3a9c, 0x483d_f7a0]);
    }
}
