//! Whether nvcc evaluates the `object()` of `object().f(a, b)` after the arguments.
//!
//! C++17 says before. But where two arguments are no constants, nvcc works all of them out ahead of
//! the whole call.

use tree_sitter::Node;

use super::{
    declarations::Declarations,
    parsed::{arguments, is_pack, operator, values},
};
use crate::syntax::children;

pub(super) fn comes_last(declarations: &Declarations, call: Node) -> bool {
    let (given, functions) = (arguments(call), declarations.candidates(call));
    let defaults = declarations.defaults(call);
    // What is bound to a reference never counts as a constant.
    let varying = given.iter().copied().chain(defaults).enumerate().filter(|&(index, it)| {
        !is_constant(declarations, it) || declarations.may_bind(functions, &given, index)
    });
    varying.count() > 1 || given.iter().any(is_pack)
}

/// The address of a variable counts as one.
fn is_constant(declarations: &Declarations, value: Node) -> bool {
    let is_array = |it: Node| declarations.is_array(declarations.name(it));
    match value.child_by_field_name("argument").filter(|_| operator(value) == "&") {
        Some(element) if element.kind() == "subscript_expression" => {
            let parts = children(element);
            is_array(parts[0]) && values(parts[1]).all(|it| declarations.is_compile_time(it))
        }
        Some(variable) => variable.kind() == "identifier",
        None => is_array(value) || declarations.is_compile_time(value),
    }
}
