//! Finds conversions and shifts, so that those out of range give what a GPU gives.
//!
//! The helpers of `cpp/language/clamping.h` are put into the source, for only there is a signed
//! conversion sure to differ from an unsigned one. The syntax shows the casts and the shifts, and the
//! compiler's warnings show the implicit conversions. Whatever is missed stays under the
//! undefined-behaviour sanitizer, which stops a thread that goes out of range.

use std::collections::HashSet;

use itertools::Itertools;
use tree_sitter::{Node, Point};

use super::parsed::{Form, Parsed, Place, insert};
use crate::syntax::children;

/// The C library's short names for integers. Its others end in `_t`.
const C_TYPES: [&str; 3] = ["uint", "ushort", "ulong"];

/// The file, the line and the column of a warning that a float becomes an integer.
pub(super) fn place_of_conversion(message: &str) -> Option<(&str, u32, usize)> {
    let (place, story) = message.split_once(": warning: ")?;
    let (from, to) = story.split_once(" to '")?;
    let is_real = |types: &str| types.contains("float'") || types.contains("double'");
    let (column, line, file) = place.rsplitn(3, ':').collect_tuple()?;
    (is_real(from) && !is_real(to)).then_some((file, line.parse().ok()?, column.parse().ok()?))
}

pub(super) fn casts_and_shifts(parsed: &Parsed) -> Vec<Place> {
    let (types, bit_fields) = (parsed.names(declared_type), parsed.names(declared_bit_field));
    let edits = parsed.nodes().filter_map(|node| {
        let edit = parsed.cast(node, &types).or_else(|| parsed.shift(node, &bit_fields))?;
        parsed.is_device_code(node).then_some(edit)
    });
    edits.map(|form| vec![form]).collect()
}

pub(super) fn conversions(parsed: &Parsed, places: &[(&str, u32, usize)]) -> Vec<Place> {
    let bit_fields = parsed.names(declared_bit_field);
    let points = places.iter().unique().flat_map(|&(file, line, column)| {
        parsed.user.rows(file, line).map(move |row| Point::new(row, column.saturating_sub(1)))
    });
    let values = points.filter_map(|point| {
        let next = Point::new(point.row, point.column + 1);
        let value = handed_over(parsed.root.descendant_for_point_range(point, next)?)?;
        let is_reached = !parsed.updates_one_of(value.parent()?, &bit_fields);
        (is_reached && parsed.is_device_code(value)).then(|| value.start_byte())
    });
    values.unique().map(|at| vec![vec![insert(at, " ::__kd::Implicit{} = ")]]).collect()
}

impl Parsed<'_> {
    fn cast(&self, node: Node, types: &HashSet<&str>) -> Option<Form> {
        // The grammar cannot tell `(a) - b` from `(T) - b`, or `f(x)` from `T(x)`.
        let may_be_integer = |name: Node| {
            let mut words = self.text(name).rsplit(|it: char| it == ':' || it.is_whitespace());
            let last = words.next().unwrap_or_default();
            ["char", "short", "int", "long", "signed", "unsigned"].contains(&last)
                || last.ends_with("_t")
                || C_TYPES.contains(&last)
                || types.contains(last)
                || self.text(name).starts_with("decltype") && last.ends_with(')')
        };
        // With `typename`, a later pass is sure that this is a cast.
        let via = |name| format!("(typename ::__kd::Via<{}>::Is)", self.text(name));
        match node.kind() {
            "cast_expression" | "parenthesized_expression" => {
                let [_, name, close, ..] = children(node)[..] else { return None };
                let is_cast = match node.kind() {
                    "cast_expression" => true,
                    _ => name.kind().ends_with("identifier") && !is_measured(node),
                };
                (is_cast && may_be_integer(name)).then(|| vec![insert(close.end_byte(), via(name))])
            }
            "call_expression" => {
                let mut name = node.child_by_field_name("function")?;
                if self.text(name).starts_with("static_cast") {
                    name = name.child_by_field_name("arguments")?.named_child(0)?;
                } else if name.kind() == "field_expression" {
                    return None;
                }
                let [_, x, _] = children(node.child_by_field_name("arguments")?)[..] else {
                    return None;
                };
                let is_value =
                    !["initializer_list", "parameter_pack_expansion"].contains(&x.kind());
                (is_value && may_be_integer(name)).then(|| {
                    vec![insert(x.start_byte(), via(name) + "("), insert(x.end_byte(), ")")]
                })
            }
            _ => None,
        }
    }

    fn shift(&self, node: Node, bit_fields: &HashSet<&str>) -> Option<Form> {
        if !["binary_expression", "assignment_expression"].contains(&node.kind()) {
            return None;
        }
        let (sign, count) =
            (node.child_by_field_name("operator")?, node.child_by_field_name("right")?);
        let digits = self.text(count).trim_matches(['(', ')', 'u', 'U']);
        match sign.kind() {
            _ if digits.parse().is_ok_and(|count: u32| count < 32) => None,
            // A narrow bit-field counts as an `int`, which a helper's parameter would not show.
            "<<" | ">>" if self.begins_with_one_of(node, bit_fields) => {
                Some(vec![insert(sign.start_byte(), " + 0 << ::__kd::Shift() ")])
            }
            "<<" | ">>" => Some(vec![insert(sign.start_byte(), " << ::__kd::Shift() ")]),
            "<<=" | ">>=" if !self.updates_one_of(node, bit_fields) => {
                Some(vec![insert(sign.end_byte(), " ::__kd::Shift() = ")])
            }
            _ => None,
        }
    }

    fn begins_with_one_of(&self, operation: Node, names: &HashSet<&str>) -> bool {
        let left = operation.child_by_field_name("left").map(|it| self.text(it));
        let name = left.and_then(|it| it.trim_matches(['(', ')']).rsplit(['.', '>']).next());
        name.is_some_and(|it| names.contains(it))
    }

    /// An update's helper takes its target by reference, which cannot be had of a bit-field.
    fn updates_one_of(&self, node: Node, bit_fields: &HashSet<&str>) -> bool {
        node.kind() == "assignment_expression"
            && node.child_by_field_name("operator").is_some_and(|it| it.kind() != "=")
            && self.begins_with_one_of(node, bit_fields)
    }
}

fn declared_type(node: Node) -> Option<Node> {
    let name = Some(node).filter(|it| it.kind() == "type_identifier")?;
    let declarers = ["type_definition", "alias_declaration", "type_parameter_declaration"];
    let kind = name.parent()?.kind();
    declarers.iter().any(|it| kind.ends_with(it)).then_some(name)
}

fn declared_bit_field(node: Node) -> Option<Node> {
    (node.kind() == "bitfield_clause").then(|| node.prev_named_sibling())?
}

/// As is the `(T)` of `sizeof(T)`.
fn is_measured(node: Node) -> bool {
    node.parent().is_some_and(|it| it.kind() == "sizeof_expression")
}

/// The whole value that a warning points into: one that is assigned, passed or returned.
fn handed_over(mut node: Node) -> Option<Node> {
    let mut is_operand = false;
    loop {
        let outer = node.parent()?;
        let is = |field| outer.child_by_field_name(field) == Some(node);
        match outer.kind() {
            "assignment_expression" => return outer.child_by_field_name("right"),
            "compound_statement" => return None,
            "binary_expression" | "subscript_argument_list" => is_operand |= node.is_named(),
            // It may be converted for a class's operator, and what is handed over stay a float.
            _ if is_operand => {}
            "argument_list" | "initializer_list" | "return_statement" if node.is_named() => break,
            // The grammar takes `int i(x);` for a function's declaration.
            "parameter_list" if node.kind() == "parameter_declaration" => break,
            "init_declarator" | "initializer_pair" if is("value") => break,
            "field_declaration" if is("default_value") => break,
            _ => {}
        }
        node = outer;
    }
    Some(node)
}
