//! Compiles device code so that conversions and shifts out of range give what a GPU gives.
//!
//! The helpers of `cpp/language/clamping.h` are put into the source, for only there is a signed
//! conversion sure to differ from an unsigned one. The syntax shows the casts and the shifts, and the
//! compiler's warnings show the implicit conversions. Whatever is missed stays under the
//! undefined-behaviour sanitizer, which stops a thread that goes out of range.

use std::{collections::HashSet, fs, iter, path::Path, process::Command};

use base::{Error, Result};
use itertools::Itertools;
use tree_sitter::{Node, Point, Tree};

use crate::{
    compiler::{Compiler, Product},
    syntax::{children, parse, within},
    user_text::UserText,
};

const STOP_AT_THE_REST: &str = "-fsanitize=float-cast-overflow,shift-exponent";
const WARN: &str = "-Wno-error -Wfloat-conversion";
const WARN_BY_GCC: &str = "-fno-diagnostics-show-caret -fdiagnostics-column-unit=byte";
const WARN_BY_CLANG: &str = "-fno-caret-diagnostics";
/// The C library's short names for integers. Its others end in `_t`.
const C_TYPES: [&str; 3] = ["uint", "ushort", "ulong"];

/// A preprocessed file with device code.
pub struct DeviceSource<'a> {
    pub text: &'a [u8],
    /// How the names of the simulator's own headers begin.
    pub ours: &'a Path,
    /// Whether functions that are neither `__device__` nor `__global__` are to be left alone.
    pub has_host_code: bool,
}

/// What to put in before each byte of the user's text.
type Insertions = Vec<(usize, String)>;

impl Compiler {
    /// The object file of `source`, which is written to `path` for `command` to compile.
    pub fn compile_clamped(
        &self,
        source: &DeviceSource,
        path: &Path,
        command: impl Fn() -> Command,
    ) -> Result<Product> {
        let object = path.with_extension("o");
        let compile = |text: &[u8], flags: &str| {
            fs::write(path, text).map_err(Error::io(path))?;
            let flags = flags.split_whitespace().chain([STOP_AT_THE_REST, "-c"]);
            self.run(command().args(flags).arg(path), &object)
        };
        let warn = format!("{WARN} {}", if self.is_clang() { WARN_BY_CLANG } else { WARN_BY_GCC });
        let explicit = source.edit(source.text, |it| it.casts_and_shifts());
        let (Some(first), log) = compile(&explicit, &warn)? else {
            // Messages must be about what the user wrote, and it may be only our edits that fail.
            let (plain, log) = compile(source.text, "-w")?;
            return Ok(plain.ok_or(log));
        };
        let places = log.lines().filter_map(place_of_conversion).collect_vec();
        if places.is_empty() {
            return Ok(Ok(first));
        }
        let all = source.edit(&explicit, |it| it.conversions(&places));
        Ok(Ok(if all == explicit { first } else { compile(&all, "-w")?.0.unwrap_or(first) }))
    }
}

/// The file, the line and the column of a warning that a float becomes an integer.
fn place_of_conversion(message: &str) -> Option<(&str, u32, usize)> {
    let (place, story) = message.split_once(": warning: ")?;
    let (from, to) = story.split_once(" to '")?;
    let is_real = |types: &str| types.contains("float'") || types.contains("double'");
    let (column, line, file) = place.rsplitn(3, ':').collect_tuple()?;
    (is_real(from) && !is_real(to)).then_some((file, line.parse().ok()?, column.parse().ok()?))
}

impl DeviceSource<'_> {
    fn edit(&self, text: &[u8], find: impl Fn(&Finder) -> Insertions) -> Vec<u8> {
        let user = UserText::of(text, self.ours);
        let finder =
            Finder { source: self, user: &user, tree: parse(&with_casts_as_calls(&user.text)) };
        let (mut edited, mut done) = (Vec::new(), 0);
        for (at, words) in find(&finder).into_iter().sorted_by_key(|(at, _)| *at) {
            edited.extend(user.text[done..at].iter().chain(words.as_bytes()));
            done = at;
        }
        user.with(&[&edited, &user.text[done..]].concat())
    }
}

struct Finder<'a> {
    source: &'a DeviceSource<'a>,
    user: &'a UserText<'a>,
    tree: Tree,
}

impl Finder<'_> {
    fn text(&self, node: Node) -> &str {
        str::from_utf8(&self.user.text[node.byte_range()]).unwrap_or_default()
    }

    fn names(&self, name_in: impl Fn(Node) -> Option<Node>) -> HashSet<&str> {
        within(self.tree.root_node()).filter_map(name_in).map(|name| self.text(name)).collect()
    }

    fn casts_and_shifts(&self) -> Insertions {
        let (types, bit_fields) = (self.names(declared_type), self.names(declared_bit_field));
        let edits = within(self.tree.root_node()).filter_map(|node| {
            let edit = self.cast(node, &types).or_else(|| self.shift(node, &bit_fields))?;
            self.is_device_code(node).then_some(edit)
        });
        edits.flatten().collect()
    }

    fn cast(&self, node: Node, types: &HashSet<&str>) -> Option<Insertions> {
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
        let via = |name| format!("(::__kd::Via<{}>)", self.text(name).replace('\n', " "));
        match node.kind() {
            "cast_expression" | "parenthesized_expression" => {
                let [_, name, close, ..] = children(node)[..] else { return None };
                let is_cast = match node.kind() {
                    "cast_expression" => true,
                    _ => name.kind().ends_with("identifier") && !is_measured(node),
                };
                (is_cast && may_be_integer(name)).then(|| vec![(close.end_byte(), via(name))])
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
                (is_value && may_be_integer(name))
                    .then(|| vec![(x.start_byte(), via(name) + "("), (x.end_byte(), ")".into())])
            }
            _ => None,
        }
    }

    fn shift(&self, node: Node, bit_fields: &HashSet<&str>) -> Option<Insertions> {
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
                Some(vec![(sign.start_byte(), " + 0 << ::__kd::Shift() ".into())])
            }
            "<<" | ">>" => Some(vec![(sign.start_byte(), " << ::__kd::Shift() ".into())]),
            "<<=" | ">>=" if !self.updates_one_of(node, bit_fields) => {
                Some(vec![(sign.end_byte(), " ::__kd::Shift() = ".into())])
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

    fn conversions(&self, places: &[(&str, u32, usize)]) -> Insertions {
        let bit_fields = self.names(declared_bit_field);
        let points = places.iter().unique().flat_map(|&(file, line, column)| {
            self.user.rows(file, line).map(move |row| Point::new(row, column.saturating_sub(1)))
        });
        let values = points.filter_map(|point| {
            let next = Point::new(point.row, point.column + 1);
            let value =
                handed_over(self.tree.root_node().descendant_for_point_range(point, next)?)?;
            let is_reached = !self.updates_one_of(value.parent()?, &bit_fields);
            (is_reached && self.is_device_code(value)).then(|| value.start_byte())
        });
        values.unique().map(|at| (at, " ::__kd::Implicit{} = ".into())).collect()
    }

    /// Signatures are left alone, for they must stay the same as the host's.
    fn is_device_code(&self, node: Node) -> bool {
        let (mut has_value, mut is_signature) = (false, false);
        for outer in iter::successors(node.parent(), Node::parent) {
            match outer.kind() {
                "lambda_expression" => return true,
                "function_definition" => {
                    let Some(name) = outer.child_by_field_name("declarator") else { return false };
                    let head = &self.user.text[outer.start_byte()..name.end_byte()];
                    let head = String::from_utf8_lossy(head);
                    let marks = ["__global__", "__device__", "constexpr"];
                    let is_marked = marks.iter().any(|mark| head.contains(mark));
                    return node.start_byte() >= name.end_byte()
                        && (is_marked || !self.source.has_host_code);
                }
                "function_declarator" | "template_parameter_list" => is_signature = true,
                kind => has_value |= ["init_declarator", "field_declaration"].contains(&kind),
            }
        }
        has_value && !is_signature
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

/// The grammar has no `unsigned(x)`. In capitals it is a call, and nothing moves.
fn with_casts_as_calls(text: &[u8]) -> Vec<u8> {
    let mut text = text.to_vec();
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    for bracket in text.iter().positions(|&byte| byte == b'(').collect_vec() {
        let start = bracket - text[..bracket].iter().rev().take_while(|it| is_letter(it)).count();
        if let b"unsigned" | b"signed" | b"short" | b"long" = &text[start..bracket] {
            text[start..bracket].make_ascii_uppercase();
        }
    }
    text
}
