//! Which expressions nvcc takes for constants.

use std::ops::Range;

use itertools::Itertools;
use tree_sitter::Node;

use super::{
    declarations::{Declarations, Function},
    parsed::{Parsed, operator, values},
};
use crate::syntax::children;

/// What is declared in one of these is known no further.
const LOCAL_SCOPES: &str = "compound_statement for_statement for_range_loop if_statement \
    while_statement switch_statement lambda_expression function_definition";

/// `Perhaps` where a name has several meanings, and only types could tell them apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Answer {
    No,
    Perhaps,
    Yes,
}

impl From<bool> for Answer {
    fn from(is_so: bool) -> Self {
        if is_so { Self::Yes } else { Self::No }
    }
}

impl Answer {
    /// What all the meanings agree on. `None` if there are none.
    pub(super) fn agreed(all: impl Iterator<Item = Self>) -> Option<Self> {
        all.reduce(|one, other| if one == other { one } else { Self::Perhaps })
    }
}

/// One declaration of a variable.
pub(super) struct Binding {
    /// Where its name stands for it. A global or a member has none, as it may be meant anywhere.
    scope: Option<Range<usize>>,
    is_constant: Answer,
    is_array: bool,
}

impl Binding {
    pub(super) fn new(
        parsed: &Parsed,
        declaration: Node,
        is_constant: Answer,
        is_array: bool,
    ) -> Self {
        let own = Some(declaration).filter(|it| it.kind() == "for_range_loop");
        let outer = own.into_iter().chain(parsed.ancestors(declaration));
        let mut outer = outer.take_while(|it| it.kind() != "field_declaration_list");
        // A template's or a prototype's parameter is known to the end of that declaration.
        let is_parameter = declaration.kind().contains("parameter");
        let scope = outer.find(|it| {
            LOCAL_SCOPES.split(' ').contains(&it.kind())
                || is_parameter && it.kind().ends_with("declaration")
        });
        let scope = scope.map(|it| declaration.start_byte()..it.end_byte());
        Self { scope, is_constant, is_array }
    }
}

impl Declarations<'_> {
    /// Whether all of that name are arrays, and no parameters.
    pub(super) fn is_array(&self, name: &str) -> bool {
        self.bindings.get(name).is_some_and(|all| all.iter().all(|it| it.is_array))
    }

    /// The address of a variable counts as one.
    pub(super) fn is_constant_argument(&self, value: Node) -> Answer {
        let is_array = |it| self.ask(it, |it| it.is_array.into()).unwrap_or(Answer::No);
        match value.child_by_field_name("argument").filter(|_| operator(value) == "&") {
            Some(element) if element.kind() == "subscript_expression" => {
                let parts = children(element);
                is_array(parts[0]).min(self.is_compile_time(parts[1]))
            }
            Some(variable) => (variable.kind() == "identifier").into(),
            None => is_array(value).max(self.is_compile_time(value)),
        }
    }

    /// Whether the compiler knows its value.
    pub(super) fn is_compile_time(&self, value: Node) -> Answer {
        let is_constexpr = |it: &Function| self.parsed.is_marked(it.whole, &["constexpr"]).into();
        match value.kind() {
            "identifier" | "qualified_identifier" => self
                .ask(value, |it| it.is_constant)
                .unwrap_or((self.parsed.text(value) != "warpSize").into()),
            "sizeof_expression" => Answer::Yes,
            "call_expression" => {
                let callee = Answer::agreed(self.candidates(value).iter().map(is_constexpr));
                let arguments = value.child(1).map_or(Answer::No, |it| self.is_compile_time(it));
                callee.unwrap_or(Answer::No).max(self.is_cast(value).into()).min(arguments)
            }
            "this" | "field_expression" | "lambda_expression" | "compound_literal_expression" => {
                Answer::No
            }
            _ => values(value).map(|it| self.is_compile_time(it)).min().unwrap_or(Answer::Yes),
        }
    }

    /// Of the nearest local variable with this name, or else of all the globals and members.
    fn ask(&self, name: Node, question: impl Fn(&Binding) -> Answer) -> Option<Answer> {
        let all = self.bindings.get(self.name(name))?;
        let is_visible = |it: &&Binding| {
            name.kind() == "identifier"
                && it.scope.as_ref().is_some_and(|it| it.contains(&name.start_byte()))
        };
        match all.iter().rfind(is_visible) {
            Some(local) => Some(question(local)),
            None => Answer::agreed(all.iter().filter(|it| it.scope.is_none()).map(question)),
        }
    }
}
