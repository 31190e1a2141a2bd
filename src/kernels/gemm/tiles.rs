//! The tiles of the shared core, and an estimate of which suits a product.

use std::sync::LazyLock;

use crate::gpu::{AdapterInfo, Gpu, TileFamily};
use crate::ordering::OrderBy;

/// The values of the option `tile`. `gemm/core.wgsl` explains them.
pub(crate) const NAMES: [&str; 16] = [
    "register/16x16",
    "register/8x8",
    "register/4x4",
    "register/16x16/2x4",
    "register/16x16/4x2",
    "register/16x16/8x1",
    "register/8x8/4x2",
    "workgroup/128x128/8x8",
    "workgroup/64x64/8x4",
    "workgroup/128x16/4x4",
    "workgroup/32x32/4x4",
    "cooperative/8/32",
    "cooperative/8/256",
    "cooperative/16/128",
    "cooperative/16/256",
    "finish",
];

static TILES: LazyLock<Vec<Tile>> = LazyLock::new(|| NAMES.into_iter().filter_map(Tile::parse).collect());

/// Below this many multiply-adds, a product never earns back the second that lavapipe takes to compile a large tile.
const SMALL_PRODUCT: usize = 1 << 23;
/// The most sums in a thread for a slow compiler. A tile's code is unrolled, so it grows with their number.
const FEW_SUMS: usize = 32;
/// The threads in a workgroup of register tiles.
const LANES: usize = 8;

/// Who multiplies a tile out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Worker {
    Thread,
    Subgroup,
    Workgroup,
    MatrixUnits { side: usize, threads: usize },
}

#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub name: &'static str,
    pub worker: Worker,
    rows: usize,
    columns: usize,
    /// How many words of A and B it loads for each k.
    loads: usize,
    sums_per_thread: usize,
}

impl Tile {
    fn parse(name: &'static str) -> Option<Self> {
        let (family, sizes) = name.split_once('/')?;
        let tile = |worker, rows, columns, sums_per_thread| Self {
            name,
            worker,
            rows,
            columns,
            loads: rows + columns,
            sums_per_thread,
        };
        Some(match (family, &sizes.split(['/', 'x']).flat_map(str::parse).collect::<Vec<usize>>()[..]) {
            ("register", &[rows, columns]) => tile(Worker::Thread, rows, columns, rows * columns),
            ("register", &[rows, columns, down, across]) => Self {
                loads: LANES * 4 * (rows.div_ceil(4 * across) + columns.div_ceil(4 * down)),
                ..tile(Worker::Subgroup, down * rows, across * columns, rows * columns)
            },
            ("workgroup", &[rows, columns, own_rows, own_columns]) => {
                tile(Worker::Workgroup, rows, columns, own_rows * own_columns)
            }
            ("cooperative", &[side, threads]) => tile(Worker::MatrixUnits { side, threads }, 64, 64, 64 * 64 / threads),
            _ => return None,
        })
    }

    fn compiles_soon_on(&self, adapter: &AdapterInfo) -> bool {
        self.sums_per_thread <= FEW_SUMS || !adapter.compiles_slowly()
    }

    pub fn count(self, m: usize, n: usize) -> usize {
        m.div_ceil(self.rows) * n.div_ceil(self.columns)
    }

    /// The tiles that products can use now.
    pub fn usable(gpu: &Gpu) -> impl Iterator<Item = Self> {
        let in_registers = keeps_tiles_in_registers(gpu);
        let subgroups @ [_, largest] = gpu.info().subgroup_sizes.map(|size| size as usize);
        let compilable = TILES.iter().copied().filter(|tile| tile.compiles_soon_on(gpu.info()));
        compilable.filter(move |tile| match (tile.worker, gpu.f16_fragment()) {
            (Worker::Thread, None) => in_registers,
            (Worker::Subgroup, None) => in_registers && subgroups == [LANES; 2],
            (Worker::Workgroup, None) => !in_registers,
            (Worker::MatrixUnits { side, threads }, Some(offered)) => {
                side == offered as usize && threads >= 4 * largest
            }
            (Worker::Thread | Worker::Subgroup | Worker::Workgroup, Some(_)) | (Worker::MatrixUnits { .. }, None) => {
                false
            }
        })
    }

    /// The usable tiles for `runs` products, each `depth` deep, by their estimated time.
    pub fn ranked(gpu: &Gpu, runs: usize, m: usize, n: usize, depth: usize) -> Vec<Self> {
        let usable = Self::usable(gpu);
        let in_registers = keeps_tiles_in_registers(gpu);
        if let Some(index) = gpu.imposed_tile().or(gpu.f16_fragment().map(|_| 0)) {
            return Vec::from_iter(usable.take(index + 1).last());
        }
        let per_group = |tile: &Tile| match tile.worker {
            Worker::Thread => LANES,
            Worker::Subgroup | Worker::Workgroup | Worker::MatrixUnits { .. } => 1,
        };
        let is_small = in_registers && runs * m * n * depth < SMALL_PRODUCT;
        let mut tiles = Vec::with_capacity(NAMES.len());
        tiles.extend(usable.filter(|tile| !is_small || per_group(tile) * tile.rows * tile.columns <= LANES * 64));
        // How many workgroups run at once, and what a load or a store costs in multiply-adds.
        let (at_once, memory_cost) = if in_registers { (2, 20) } else { (128, 32) };
        tiles.order_by_key(|tile| {
            let area = tile.rows * tile.columns;
            let rounds = (runs * tile.count(m, n)).div_ceil(at_once * per_group(tile));
            rounds * per_group(tile) * (area * depth + memory_cost * (tile.loads * depth + 2 * area))
        });
        tiles
    }
}

fn keeps_tiles_in_registers(gpu: &Gpu) -> bool {
    match gpu.family() {
        TileFamily::Register => true,
        TileFamily::Workgroup => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fxc_and_warp_get_only_small_tiles_but_some_of_each_family() {
        let tiles_of = |backend, software, subgroup_sizes| {
            let mut adapter = Gpu::for_native_tests().info().clone();
            (adapter.backend, adapter.software, adapter.subgroup_sizes) = (backend, software, subgroup_sizes);
            Vec::from_iter(TILES.iter().filter(|tile| tile.compiles_soon_on(&adapter)).map(|tile| tile.name))
        };
        let (fxc, warp) = (tiles_of("dx12", false, [0, 0]), tiles_of("dx12", true, [4, 4]));
        assert_eq!(fxc, warp);
        assert!(fxc.contains(&"register/4x4") && !fxc.contains(&"register/8x8"));
        assert!(fxc.contains(&"workgroup/64x64/8x4") && !fxc.contains(&"workgroup/128x128/8x8"));
        for others in [tiles_of("dx12", false, [32, 32]), tiles_of("vulkan", true, [0, 0])] {
            assert_eq!(others.len(), TILES.len());
        }
    }
}
