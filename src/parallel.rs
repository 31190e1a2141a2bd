//! Maps over the threads of the current pool, with the results in order.
//!
//! Each use of a parallel iterator compiles its own copy of rayon's splitting and joining. These functions share one.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

/// Enough that no thread waits long for another, even if some items take far longer than the rest.
const JOBS_PER_THREAD: usize = 64;

/// What `result_of` gives for each item.
pub(crate) fn map<'a, I: Sync, T: Send>(items: &'a [I], result_of: impl Fn(&'a I) -> T + Sync) -> Vec<T> {
    map_indices(items.len(), |index| result_of(&items[index]))
}

/// What `result_of` gives for each index below `count`.
pub(crate) fn map_indices<T: Send>(count: usize, result_of: impl Fn(usize) -> T + Sync) -> Vec<T> {
    flat_map_ranges(count, job_len(count), &|range| range.map(&result_of).collect())
}

/// All that `results_of` gives for each index below `count`.
pub(crate) fn flat_map_indices<T: Send, R: IntoIterator<Item = T>>(
    count: usize,
    results_of: impl Fn(usize) -> R + Sync,
) -> Vec<T> {
    flat_map_ranges(count, job_len(count), &|range| range.flat_map(&results_of).collect())
}

/// All that `results_of` gives for each chunk of `len` items.
pub(crate) fn flat_map_chunks<I: Sync, T: Send>(
    items: &[I],
    len: usize,
    results_of: impl Fn(&[I]) -> Vec<T> + Sync,
) -> Vec<T> {
    flat_map_ranges(items.len(), len, &|range| results_of(&items[range]))
}

/// All that `results_of` gives for each range of `len` indices below `count`. A single range wakes no other thread.
pub(crate) fn flat_map_ranges<T: Send>(
    count: usize,
    len: usize,
    results_of: &(dyn Fn(Range<usize>) -> Vec<T> + Sync),
) -> Vec<T> {
    let jobs = count.div_ceil(len);
    if jobs == 1 {
        return results_of(0..count);
    }
    const UNPOISONED: &str = "nothing panics while it holds a part";
    let parts = Vec::from_iter((0..jobs).map(|_| Mutex::new(Vec::new())));
    run(jobs, &|job| {
        let results = results_of(job * len..count.min((job + 1) * len));
        *parts[job].lock().expect(UNPOISONED) = results;
    });
    let mut all = Vec::with_capacity(parts.iter().map(|part| part.lock().expect(UNPOISONED).len()).sum());
    for part in parts {
        all.append(&mut part.into_inner().expect(UNPOISONED));
    }
    all
}

fn job_len(count: usize) -> usize {
    count.div_ceil(JOBS_PER_THREAD * rayon::current_num_threads()).max(1)
}

fn run(jobs: usize, job: &(dyn Fn(usize) + Sync)) {
    (0..jobs).into_par_iter().with_max_len(1).for_each(job);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_map_gives_what_a_loop_gives_however_the_items_divide_into_jobs() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for count in [0, 1, 2, 7, 191, 192, 193, 1000] {
            let items = Vec::from_iter((0..count).map(|index| 3 * index));
            pool.install(|| {
                assert_eq!(map_indices(count, |index| 3 * index), items);
                assert_eq!(map(&items, |item| item / 3), Vec::from_iter(0..count));
                let repeated = |index: usize| vec![index; index % 3];
                assert_eq!(flat_map_indices(count, repeated), Vec::from_iter((0..count).flat_map(repeated)));
                assert_eq!(flat_map_chunks(&items, 7, |chunk| vec![chunk.to_vec()]), Vec::from_iter(items.chunks(7)));
            });
        }
    }
}
