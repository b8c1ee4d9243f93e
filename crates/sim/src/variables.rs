//! The names and types of a kernel's parameters and variables, from its debug information.

use gimli::{AttributeValue, EndianArcSlice, LittleEndian, Reader as _, UnitOffset, constants::*};

pub(crate) type Reader = EndianArcSlice<LittleEndian>;
pub(crate) type Entry = gimli::DebuggingInformationEntry<Reader>;
pub(crate) type Unit<'a> = gimli::UnitRef<'a, Reader>;
pub(crate) type Failure = Box<dyn std::error::Error>;

/// A C++ type, as far as arguments are compared with it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Type {
    /// Of the type itself, or of what a pointer points to, or of an array's element.
    pub(crate) name: String,
    pub(crate) bytes: usize,
    pub(crate) is_pointer: bool,
    pub(crate) is_integer: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) kind: Type,
}

/// A kernel's parameters, with each struct taken apart into its numbers and pointers.
#[derive(Default)]
pub(crate) struct Parameters {
    /// Each with its offset among all the parameters.
    pub(crate) fields: Vec<(Variable, usize)>,
    pub(crate) bytes: usize,
}

impl Parameters {
    pub(crate) fn add(&mut self, unit: Unit, parameter: &Entry) -> Result<(), Failure> {
        let fields = fields(unit, parameter)?;
        let size = |(Variable { kind, .. }, _): &(Variable, usize)| kind.size();
        let alignment = fields.iter().map(size).fold(1, usize::max);
        let start = self.bytes.next_multiple_of(alignment);
        let end = fields.last().map_or(1, |last| last.1 + size(last));
        self.bytes = start + end.next_multiple_of(alignment);
        self.fields.extend(fields.into_iter().map(|(field, offset)| (field, start + offset)));
        Ok(())
    }
}

impl Type {
    fn size(&self) -> usize {
        if self.is_pointer { 8 } else { self.bytes }
    }
}

/// The numbers and pointers that a parameter or a member is made of, each with its offset.
fn fields(unit: Unit, entry: &Entry) -> Result<Vec<(Variable, usize)>, Failure> {
    let whole = variable(unit, entry)?;
    let (mut one, mut copies) = (vec![(whole.clone(), 0)], 1);
    let mut next = reference(entry, DW_AT_type);
    while let Some(offset) = next {
        let layer = unit.entry(offset)?;
        next = reference(&layer, DW_AT_type).filter(|_| layer.tag() != DW_TAG_pointer_type);
        if matches!(layer.tag(), gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type) {
            one.clear();
        }
        let mut tree = unit.entries_tree(Some(offset))?;
        let mut children = tree.root()?.children();
        while let Some(child) = children.next()? {
            let child = child.entry();
            if let Some(start) = number(child, DW_AT_data_member_location) {
                one.extend(fields(unit, child)?.into_iter().map(|(field, offset)| {
                    let name = format!("{}.{}", whole.name, field.name);
                    (Variable { name, ..field }, start + offset)
                }));
            }
            // An array's length: g++ gives the last index, and clang the count.
            let from_bound = number(child, DW_AT_upper_bound).map(|last| last + 1);
            copies *= from_bound.or(number(child, DW_AT_count)).unwrap_or(1);
        }
    }
    let starts = (0..copies).map(|copy| copy * whole.kind.size());
    let copy = |start: usize| one.iter().map(move |(field, at)| (field.clone(), start + at));
    Ok(starts.flat_map(copy).collect())
}

fn number(entry: &Entry, attribute: DwAt) -> Option<usize> {
    Some(entry.attr_value(attribute)?.udata_value()? as usize)
}

fn name(unit: Unit, entry: &Entry) -> Result<String, Failure> {
    let Some(value) = entry.attr_value(DW_AT_name) else { return Ok(String::new()) };
    Ok(unit.attr_string(value)?.to_string_lossy()?.into_owned())
}

fn reference(entry: &Entry, attribute: DwAt) -> Option<UnitOffset> {
    match entry.attr_value(attribute)? {
        AttributeValue::UnitRef(offset) => Some(offset),
        _ => None,
    }
}

pub(crate) fn variable(unit: Unit, entry: &Entry) -> Result<Variable, Failure> {
    let mut kind = Type { name: "void".into(), ..Type::default() };
    let mut next = reference(entry, DW_AT_type);
    // Through const, restrict, aliases, arrays and pointers, down to what has a name of its own.
    while let Some(offset) = next {
        let layer = unit.entry(offset)?;
        next = reference(&layer, DW_AT_type);
        kind.is_pointer |= layer.tag() == DW_TAG_pointer_type;
        if next.is_none()
            && let Some(bytes) = number(&layer, DW_AT_byte_size)
            && layer.tag() != DW_TAG_pointer_type
        {
            let encoding = layer.attr_value(DW_AT_encoding);
            kind.is_integer =
                encoding.is_some_and(|encoding| encoding != AttributeValue::Encoding(DW_ATE_float));
            (kind.name, kind.bytes) = (name(unit, &layer)?, bytes);
        }
    }
    Ok(Variable { name: name(unit, entry)?, kind })
}
