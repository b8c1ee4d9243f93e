//! Reads machine code for a compiler's mistake: an access whose descriptor is never set.

use std::{collections::BTreeSet, env, fs, path::Path, process::Command};

/// By nvdisasm: pip's in the active virtual environment, or else the one on the `PATH`.
pub fn disassemble(cubin: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, cubin).unwrap();
    let pythons = env::var_os("VIRTUAL_ENV").map(|root| Path::new(&root).join("lib").read_dir());
    let program = (pythons.into_iter().flatten().flatten().flatten())
        .map(|python| python.path().join("site-packages/nvidia/cu13/bin/nvdisasm"))
        .find(|path| path.exists())
        .unwrap_or("nvdisasm".into());
    let output =
        Command::new(program).args(["--print-code", "--no-dataflow"]).arg(file.path()).output();
    let output = output.expect("nvdisasm must run: pip install nvidia-cuda-nvdisasm");
    let sass = String::from_utf8(output.stdout).unwrap();
    assert!(
        instructions(&sass).any(|it| it == "EXIT"),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    sass
}

/// The first instruction that takes its descriptor, which is two uniform registers, from one that
/// no instruction of its function writes.
pub fn use_of_unset_descriptor(sass: &str) -> Option<&str> {
    sass.split(".section").find_map(|function| {
        let set: BTreeSet<_> = instructions(function).flat_map(written).collect();
        instructions(function).find(|instruction| {
            let descriptor =
                instruction.split_once(" desc[").and_then(|(_, it)| it.split_once(']'));
            let first = descriptor.and_then(|(name, _)| uniform_register(name));
            first.is_some_and(|first| !set.contains(&first) || !set.contains(&(first + 1)))
        })
    })
}

/// Each without its address, its guard and its semicolon.
fn instructions(sass: &str) -> impl Iterator<Item = &str> {
    sass.lines().filter_map(|line| {
        let text = line.split_once("*/")?.1.split_once(';')?.0.trim();
        Some(if text.starts_with('@') { text.split_once(' ')?.1.trim() } else { text })
    })
}

/// The uniform registers that an instruction writes. Only predicates can come before them.
fn written(instruction: &str) -> impl Iterator<Item = u32> {
    let (opcode, operands) = instruction.split_once(' ').unwrap_or_default();
    let is_predicate = |operand: &&str| operand.starts_with('P') || operand.starts_with("UP");
    let first = operands.split(',').map(str::trim).find(|it| !is_predicate(it));
    let widths = opcode.split('.').map(|part| match part {
        "128" => 4,
        "64" | "WIDE" | "CS2UR" => 2,
        _ => 1,
    });
    let width = widths.max().unwrap_or(1);
    first.and_then(uniform_register).into_iter().flat_map(move |first| first..first + width)
}

fn uniform_register(name: &str) -> Option<u32> {
    name.strip_prefix("UR")?.parse().ok()
}

#[test]
fn a_descriptor_must_be_set_whole_and_in_its_own_function() {
    const COPY: &str = "LDGSTS.E.BYPASS.128 [R3+UR0], desc[UR4][R6.64]";
    let after = |lines: &str| format!("{lines}\n/*0100*/ @!P0 {COPY} ;");
    for setting in [
        "/*0000*/ LDCU.64 UR4, c[0x0][0x358] ;",
        "/*0000*/ @P1 R2UR UR4, R10 ;\n/*0010*/ R2UR P0, UR5, R11 ;",
    ] {
        assert_eq!(use_of_unset_descriptor(&after(setting)), None, "{setting}");
    }
    for setting in [
        "/*0000*/ UMOV UR4, URZ ;",
        "/*0000*/ UIADD3 UR6, UPT, UPT, UR4, UR5, URZ ;",
        "/*0000*/ LDCU.64 UR4, c[0x0][0x358] ;\n.section .text.other",
    ] {
        assert_eq!(use_of_unset_descriptor(&after(setting)), Some(COPY), "{setting}");
    }
}
