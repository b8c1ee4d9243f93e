//! What a compiled kernel's symbols and debug information say: names, types and source lines.

use std::{ops::Range, sync::Arc};

use gimli::{LittleEndian, Reader as _, constants::*};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};

use crate::variables::{Entry, Failure, Parameters, Reader, Type, Unit, Variable, variable};

/// A `__shared__` variable that is not `extern`.
pub(crate) struct StaticArray {
    pub(crate) variable: Variable,
    /// Within the library's thread-local storage.
    pub(crate) bytes: Range<usize>,
}

/// All addresses are as in the library's file, before it is loaded.
pub(crate) struct DebugInfo {
    pub(crate) parameters: Parameters,
    pub(crate) static_arrays: Vec<StaticArray>,
    pub(crate) dynamic_array: Option<Variable>,
    pub(crate) dynamic_offset: usize,
    /// Flags that g++ keeps beside shared arrays of structs, to construct them once.
    pub(crate) guards: Vec<Range<usize>>,
    /// The whole library, which holds constants and `__device__` variables.
    pub(crate) image: Range<u64>,
    /// Copy constructors and assignments, whose lines would only name the struct.
    copiers: Vec<Range<u64>>,
    lines: addr2line::Context<Reader>,
}

pub(crate) fn symbol_address(library: &[u8], name: &str) -> Result<u64, Failure> {
    Ok(object::File::parse(library)?.symbol_by_name(name).ok_or("a symbol is missing")?.address())
}

impl DebugInfo {
    pub(crate) fn read(library: &[u8], kernel_address: u64) -> Result<Self, Failure> {
        const COPIERS: [&str; 6] = ["C1ERKS", "C2ERKS", "C1EOS", "C2EOS", "aSERKS", "aSEOS"];
        let file = object::File::parse(library)?;
        let dwarf = Arc::new(gimli::Dwarf::load(|id| {
            let data =
                file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
            data.map(|data| Reader::new(data.into(), LittleEndian))
        })?);
        let symbols = |kind| {
            let of_kind = file.symbols().filter(move |symbol| symbol.kind() == kind);
            of_kind.map(|symbol| {
                (symbol.name().unwrap_or(""), symbol.address()..symbol.address() + symbol.size())
            })
        };
        let is_copier = |name: &str| COPIERS.iter().any(|mangled| name.contains(mangled));
        let mut info = Self {
            parameters: Parameters::default(),
            static_arrays: Vec::new(),
            dynamic_array: None,
            guards: Vec::new(),
            dynamic_offset: symbol_address(library, "kd_dynamic_shared")? as usize,
            image: 0..file.segments().map(|part| part.address() + part.size()).max().unwrap_or(0),
            copiers: symbols(SymbolKind::Text)
                .filter(|(name, _)| is_copier(name))
                .map(|(_, code)| code)
                .collect(),
            lines: addr2line::Context::from_arc_dwarf(dwarf.clone())?,
        };

        let unit = dwarf.unit(dwarf.units().next()?.ok_or("no debug information")?)?;
        let variables = info.read_entries(unit.unit_ref(&dwarf), kernel_address)?;
        // The linker has dropped the arrays of other kernels, so the symbols say which are ours.
        for (symbol, bytes) in
            symbols(SymbolKind::Tls).filter(|(name, _)| !name.starts_with("_TLS"))
        {
            let bytes = bytes.start as usize..bytes.end as usize;
            let at_offset = |(variable, offset): &&(Variable, usize)| {
                *offset == bytes.start && symbol.contains(&variable.name)
            };
            let variable = variables.iter().find(at_offset).map(|(variable, _)| variable.clone());
            if symbol.starts_with("_ZGV") || symbol == "__tls_guard" {
                info.guards.push(bytes);
            } else if bytes.start != info.dynamic_offset {
                let unnamed = || Variable { name: symbol.into(), kind: Type::default() };
                info.static_arrays
                    .push(StaticArray { variable: variable.unwrap_or_else(unnamed), bytes });
            } else if symbol != "kd_dynamic_shared" {
                let name = without_namespaces(symbol).into();
                info.dynamic_array = Some(Variable { name, kind: Type::default() });
            }
        }
        Ok(info)
    }

    /// Finds the kernel's parameters, and gives every thread-local variable with its offset.
    fn read_entries(
        &mut self,
        unit: Unit,
        kernel_address: u64,
    ) -> Result<Vec<(Variable, usize)>, Failure> {
        let mut variables = Vec::new();
        let mut kernel_depth = None;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            kernel_depth = kernel_depth.filter(|&depth| entry.depth() > depth);
            match entry.tag() {
                gimli::DW_TAG_subprogram => {
                    let start =
                        entry.attr_value(DW_AT_low_pc).map(|value| unit.attr_address(value));
                    if start.transpose()?.flatten() == Some(kernel_address) {
                        kernel_depth = Some(entry.depth());
                    }
                }
                gimli::DW_TAG_formal_parameter if kernel_depth == Some(entry.depth() - 1) => {
                    self.parameters.add(unit, entry)?;
                }
                gimli::DW_TAG_variable => {
                    if let Some(offset) = thread_local_offset(entry) {
                        variables.push((variable(unit, entry)?, offset));
                    }
                }
                _ => {}
            }
        }
        Ok(variables)
    }

    /// The file and line of the call that returns to `address`.
    pub(crate) fn line_before(&self, address: u64) -> Option<(&str, u32)> {
        let call = address
            .checked_sub(1)
            .filter(|call| !self.copiers.iter().any(|code| code.contains(call)))?;
        let location = self.lines.find_location(call).ok()??;
        Some((location.file?, location.line?))
    }
}

/// Both compilers give such a location as a 64-bit constant and one more operation.
fn thread_local_offset(entry: &Entry) -> Option<usize> {
    let expression = entry.attr_value(DW_AT_location)?.exprloc_value()?;
    match *expression.0.to_slice().ok()? {
        [first, ref offset @ .., _] if DwOp(first) == DW_OP_const8u => {
            Some(u64::from_le_bytes(offset.try_into().ok()?) as usize)
        }
        _ => None,
    }
}

/// In a namespace, the symbol of `a::name` is `_ZN1a4nameE`.
fn without_namespaces(symbol: &str) -> &str {
    let (mut name, mut rest) = (symbol, symbol.strip_prefix("_ZN").unwrap_or(""));
    loop {
        let after = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let length = rest[..rest.len() - after.len()].parse().ok();
        let Some(parts) = length.and_then(|length| after.split_at_checked(length)) else {
            return name;
        };
        (name, rest) = parts;
    }
}
