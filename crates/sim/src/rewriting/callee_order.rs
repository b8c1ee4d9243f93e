//! Whether nvcc evaluates the `object()` of `object().f(a, b)` after the arguments.
//!
//! C++17 says before. But where two arguments are no constants, nvcc works all of them out ahead of
//! the whole call.

use std::slice;

use itertools::Itertools;
use tree_sitter::Node;

use super::{
    constants::Answer,
    declarations::{Declarations, Function},
    parsed::{arguments, is_pack},
};

pub(super) fn comes_last(declarations: &Declarations, call: Node) -> Answer {
    let given = arguments(call);
    if given.iter().any(is_pack) {
        return Answer::Yes;
    }
    let is_method = call.child(0).is_some_and(|it| it.kind() == "field_expression");
    let fits = |it: &&Function| {
        let mut outer = declarations.parsed.ancestors(it.whole);
        it.has_room_for(given.len())
            && (!is_method || outer.any(|it| it.kind() == "field_declaration_list"))
    };
    let all = given.iter().copied().chain(declarations.defaults(call));
    // What is bound to a reference never counts as a constant.
    let constants = all.enumerate().map(|(index, value)| {
        let copies = |it| (!declarations.may_bind(slice::from_ref(it), &given, index)).into();
        let copies = Answer::agreed(declarations.candidates(call).iter().filter(fits).map(copies));
        declarations.is_constant_argument(value).min(copies.unwrap_or(Answer::Yes))
    });
    match constants.sorted().nth(1) {
        Some(Answer::No) => Answer::Yes,
        Some(Answer::Perhaps) => Answer::Perhaps,
        Some(Answer::Yes) | None => Answer::No,
    }
}
