//! What is known of how a call takes its arguments.

use itertools::Itertools;
use tree_sitter::Node;

use super::{
    declarations::{Declarations, Function},
    nans::is_mathematics,
    parsed::{arguments, is_pack, operator},
};

/// How the names begin of the built-ins that take no reference, beside those of mathematics.
const TAKE_VALUES: [&str; 7] = ["printf", "make_", "atomic", "curand", "min", "max", "__"];

fn takes_values(name: &str) -> bool {
    is_mathematics(name) || TAKE_VALUES.iter().any(|it| name.starts_with(it))
}

impl<'a> Declarations<'a> {
    /// The user's functions of the name that is called.
    pub(super) fn candidates(&self, call: Node) -> &[Function<'a>] {
        self.callee(call).and_then(|it| self.functions.get(it)).map_or(&[], Vec::as_slice)
    }

    /// The values of the arguments that are left out.
    pub(super) fn defaults(&self, call: Node) -> Vec<Node<'a>> {
        let parameters = self.candidates(call).iter().take(1).flat_map(|it| &it.parameters);
        let omitted = parameters.skip(arguments(call).len());
        omitted.filter_map(|it| it.child_by_field_name("default_value")).collect()
    }

    /// Whether whatever is called is sure to take this argument by value.
    pub(super) fn copies(&self, call: Node, index: usize) -> bool {
        let (Some(name), Some(callee)) = (self.callee(call), call.child(0)) else {
            return false;
        };
        let is_method = callee.kind() == "field_expression";
        if self.may_hold_function(name) && !is_method || self.parsed.text(callee).contains('&') {
            return false;
        }
        if self.candidates(call).is_empty() {
            return is_mathematics(name)
                || callee.kind() == "identifier" && takes_values(name)
                || self.is_cast(call);
        }
        !self.may_bind(self.candidates(call), &arguments(call), index)
    }

    /// Whether any of the functions may take this argument by reference.
    pub(super) fn may_bind(&self, all: &[Function], arguments: &[Node], index: usize) -> bool {
        let is_spread = arguments.iter().any(is_pack);
        let fitting = all.iter().filter(|it| is_spread || it.has_room_for(arguments.len()));
        fitting.flat_map(|it| it.parameters.iter().enumerate()).any(|(place, it)| {
            (place == index || is_spread || place < index && is_pack(it))
                && self.may_be_reference(*it)
        })
    }

    /// Whether each of the user's operators of this sign takes its left operand by value.
    pub(super) fn copies_left(&self, operation: Node) -> bool {
        let is_it = |name: &str| {
            name.strip_prefix("operator").is_some_and(|it| it.trim() == operator(operation))
        };
        let all = self.functions.iter().filter(|it| is_it(it.0)).flat_map(|it| it.1).collect_vec();
        let copies = |it: &[Node]| it.len() == 2 && !self.may_be_reference(it[0]);
        !all.is_empty() && all.iter().all(|it| copies(&it.parameters))
    }

    /// Whether it may return a reference to an argument that was converted for it.
    pub(super) fn may_return_temporary(&self, call: Node) -> bool {
        let binds = |it: &Node| {
            let text = self.parsed.text(*it);
            text.contains("&&") || text.contains("const") && text.contains('&')
        };
        match self.candidates(call) {
            [] => {
                self.callee(call).is_some_and(|it| ["min", "max", "clamp"].contains(&it))
                    && call.child(0).is_some_and(|it| it.kind() != "identifier")
            }
            all => all.iter().any(|it| it.returns_reference && it.parameters.iter().any(binds)),
        }
    }

    /// Whether this variable's type is likely to show the parameters of what it holds.
    pub(super) fn shows_parameters(&self, variable: &str) -> bool {
        let mut generic = self.parsed.nodes().filter(|node| match node.kind() {
            "template_declaration" => node.named_child(1).is_some_and(|it| {
                it.kind() == "function_definition" && self.parsed.is_marked(it, &["operator()"])
            }),
            kind => kind == "lambda_expression" && self.parsed.is_marked(*node, &["auto"]),
        });
        let is_pointer = |it: &&str| *it != "auto" && !self.is_type(it);
        !self.functions.contains_key(variable)
            && (self.types_of(variable).iter().all(is_pointer) || generic.next().is_none())
    }

    /// Whether the name stands for one plain function, with an argument for each parameter.
    pub(super) fn is_plain_call(&self, call: Node) -> bool {
        let (all, arguments) = (self.candidates(call), arguments(call));
        let is_plain = |it: &Function| {
            let outer = self.parsed.parent(it.whole).map(|it| it.kind());
            matches!(outer, Some("translation_unit" | "declaration_list" | "linkage_specification"))
                && it.parameters.len() == arguments.len()
        };
        all.iter().all(is_plain)
            && all.iter().filter(|it| it.whole.kind() == "function_definition").count() == 1
            && !arguments.iter().any(is_pack)
            && self.callee(call).is_some_and(|it| !takes_values(it) && !self.may_hold_function(it))
    }
}
