//! `make registers`: compiles every shader that a GPU would run with Mesa's compiler for AMD's GPUs, and prints the
//! registers, spills and occupancy of each. It fails if any spills. Nothing is run, so it needs no GPU.
//!
//! An argument keeps only the variants whose name contains it, and lists them one by one.

mod compiler;

use std::collections::BTreeMap;

use compiler::{Compiler, Result, Statistics};
use scant::cases::shader_variants;

/// Each column's heading, and RADV's name for its figure. Occupancy is the number of waves that a SIMD unit can hold.
const COLUMNS: [(&str, &str); 7] = [
    ("vector regs", "VGPRs"),
    ("scalar regs", "SGPRs"),
    ("vector spills", "Spilled VGPRs"),
    ("scalar spills", "Spilled SGPRs"),
    ("scratch bytes", "Scratch size"),
    ("occupancy", "Subgroups per SIMD"),
    ("instructions", "Instructions"),
];
const SPILLS: [&str; 3] = ["Spilled VGPRs", "Spilled SGPRs", "Scratch size"];
/// What marks the variants that only software drivers run.
const FOR_SOFTWARE: [&str; 3] = ["[register/", "cholesky_small[4]", " 2x4x8 "];

fn main() -> Result<()> {
    let filter = std::env::args().nth(1);
    let compiler = Compiler::open()?;
    let (mut rows, mut spilling) = (BTreeMap::<String, Vec<Statistics>>::new(), Vec::new());
    for variant in shader_variants() {
        let name = variant.to_string();
        // RADV has cooperative matrices only from Mesa 23.3 on.
        let is_left_out = name.contains("[cooperative/") || FOR_SOFTWARE.iter().any(|mark| name.contains(mark));
        if is_left_out || filter.as_ref().is_some_and(|filter| !name.contains(filter)) {
            continue;
        }
        let statistics = compiler.compile(&variant).map_err(|cause| format!("{name}: {cause}"))?;
        if SPILLS.iter().any(|spill| statistics[*spill] > 0) {
            spilling.push(name.clone());
        }
        rows.entry(if filter.is_some() { name } else { shader_and_tile(&name) }).or_default().push(statistics);
    }
    print_table(&compiler.name, &rows);
    if spilling.is_empty() { Ok(()) } else { Err(format!("these spill: {}", spilling.join(", ")).into()) }
}

/// A variant's name without its other options. A tile is the first option, and the only one with a slash.
fn shader_and_tile(variant: &str) -> String {
    let mut words = variant.split(['[', ' ', ']']);
    Vec::from_iter(words.next().into_iter().chain(words.next().filter(|option| option.contains('/')))).join(" ")
}

/// Each cell has the least and the most over a row's variants.
fn print_table(device: &str, rows: &BTreeMap<String, Vec<Statistics>>) {
    let width = rows.keys().map(String::len).max().unwrap_or(0);
    let headings = String::from_iter(COLUMNS.map(|(heading, _)| format!("{heading:>14}")));
    println!("{device}\n{:width$} variants{headings}", "shader");
    for (name, variants) in rows {
        let cells = COLUMNS.map(|(_, figure)| {
            let values = || variants.iter().map(|statistics| statistics[figure]);
            let (least, most) = (values().min().unwrap_or(0), values().max().unwrap_or(0));
            format!("{:>14}", if least == most { least.to_string() } else { format!("{least}-{most}") })
        });
        println!("{name:width$} {:8}{}", variants.len(), cells.concat());
    }
    println!();
}
