//! The native addition of placed terms.

use super::{MAX_TERMS, Placed};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Vector, vectorised};

/// The terms are added to this many elements in turn, which stay in the cache meanwhile.
const PIECE: usize = 4096;

/// A [`Placed`] that threads can share.
struct Term<'a> {
    source: &'a [f32],
    scale: f32,
    row: usize,
    start: usize,
    run: usize,
    period: usize,
}

pub(super) fn add_up(terms: &[Placed], result: &Buffer) -> Result<()> {
    let sources: [_; MAX_TERMS] = std::array::from_fn(|index| terms.get(index).map(|term| &term.source));
    result.gpu().call("addition/add_up", &[result.len()]).run(sources, [result], |cpu, sources, [result]| {
        let terms = Vec::from_iter(terms.iter().zip(sources).map(|(term, source)| {
            let Placed { scale, row, start, run, period, .. } = *term;
            Term { source, scale, row, start, run, period }
        }));
        cpu.fill(result, 3 + 3 * terms.len(), |first, part| {
            for (first, piece) in (first..).step_by(PIECE).zip(part.chunks_mut(PIECE)) {
                piece.fill(0.0);
                terms.iter().for_each(|term| vectorised!(cpu, add(term, first, piece)));
            }
        });
    })
}

/// Adds to the elements of the result from `first` on.
#[inline(always)]
fn add<V: Vector>(term: &Term, first: usize, piece: &mut [f32]) {
    let Term { source, scale, row, start, run, period } = *term;
    let end = first + piece.len();
    for line in first / row..end.div_ceil(row) {
        let values = &source[line * period..][..period];
        let run_start = line * row + start;
        let from = run_start.max(first);
        let to = (run_start + run).min(end);
        if from >= to {
            continue;
        }
        let mut sums = &mut piece[from - first..to - first];
        if let [value] = *values {
            for at in V::starts(sums.len()) {
                V::splat(scale * value).add_to(&mut sums[at..]);
            }
            continue;
        }
        let mut repeat = &values[(from - run_start) % period..];
        while !sums.is_empty() {
            let (covered, rest) = sums.split_at_mut(sums.len().min(repeat.len()));
            for at in V::starts(covered.len()) {
                (V::load(&repeat[at..]) * scale).add_to(&mut covered[at..]);
            }
            (sums, repeat) = (rest, values);
        }
    }
}
