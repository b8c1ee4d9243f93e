//! Which expressions may have a side effect, or see one. It errs on the side of yes.

use std::collections::HashSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::{
    declarations::Declarations,
    nans::is_mathematics,
    parsed::{Parsed, is_pack, operator, values},
};
use crate::syntax::within;

/// How the names begin of the functions with side effects that the user does not declare.
const BUILT_INS: &str = "apply atomic clock curand exchange frexp invoke malloc mem modf printf \
    remquo sincos skipahead swap __sincos __st __sync";

pub(super) struct Effects<'a> {
    parsed: &'a Parsed<'a>,
    declarations: &'a Declarations<'a>,
    /// The user's functions that change nothing but their own variables.
    pure: HashSet<&'a str>,
    /// The classes with an operator that has an effect which no syntax shows, as that of `*random`.
    active: HashSet<&'a str>,
    /// The uses of the local variables that nothing can reach but by their names.
    private: FxHashSet<usize>,
}

impl<'a> Effects<'a> {
    pub(super) fn of(parsed: &'a Parsed, declarations: &'a Declarations<'a>) -> Self {
        let [pure, active] = Default::default();
        let mut effects =
            Self { parsed, declarations, pure, active, private: FxHashSet::default() };
        let is_function = |it: &Node| it.kind() == "function_definition" || is_lambda(it);
        let functions = parsed.nodes().filter(is_function).collect_vec();
        effects.find_pure();
        effects.active = functions.iter().filter_map(|it| effects.active_class(*it)).collect();
        if !effects.active.is_empty() {
            effects.find_pure();
        }
        effects.private = functions.into_iter().flat_map(|it| effects.private_uses(it)).collect();
        effects
    }

    /// Supposing all to be pure shows which have effects of their own. Then their callers have.
    fn find_pure(&mut self) {
        let all = &self.declarations.functions;
        self.pure.extend(all.keys());
        let mut impure = self.pure.iter().copied().filter(|it| !self.is_pure(it)).collect_vec();
        let calls = all.iter().flat_map(|(&name, functions)| {
            let nodes = functions.iter().flat_map(|it| within(it.whole));
            nodes.filter_map(|it| self.called(it)).map(move |callee| (callee, name))
        });
        let callers = calls.into_group_map();
        while let Some(name) = impure.pop() {
            if self.pure.remove(name) {
                impure.extend(callers.get(name).into_iter().flatten());
            }
        }
    }

    fn active_class(&self, function: Node<'a>) -> Option<&'a str> {
        let head = self.parsed.text(function).split_once('{')?.0.trim_end();
        let (sign, rest) = head.split_once("operator")?.1.split_once('(')?;
        let (sign, is_conversion) =
            (sign.trim(), sign.starts_with(' ') && sign.contains(char::is_alphabetic));
        let is_seen = sign.is_empty() || sign.ends_with('=') || ["++", "--"].contains(&sign);
        let is_hidden = is_conversion || !is_seen && !rest.ends_with("const");
        let class = self.parsed.ancestors(function).find(|it| it.kind().ends_with("_specifier"))?;
        (is_hidden && self.parsed.is_device_function(function) && !self.keeps_to_itself(function))
            .then(|| self.declarations.name(class))
    }

    fn private_uses(&self, function: Node<'a>) -> Vec<usize> {
        let mut names = self.declarations.locals(function);
        let is_name = |it: &Node| ["identifier", "type_identifier"].contains(&it.kind());
        let mut uses = within(function).filter(is_name).collect_vec();
        uses.retain(|it| names.contains(self.parsed.text(*it)));
        let captured = within(function).skip(1).filter(is_lambda).flat_map(within).filter(is_name);
        for exposed in uses.iter().copied().filter(|it| self.exposes(*it)).chain(captured) {
            names.remove(self.parsed.text(exposed));
        }
        uses.iter().filter(|it| names.contains(self.parsed.text(**it))).map(Node::id).collect()
    }

    /// Whether this use of a variable may give away its address.
    fn exposes(&self, node: Node) -> bool {
        let Some(outer) = self.parsed.parent(node) else { return false };
        let is_value = outer.child_by_field_name("value") == Some(node);
        match outer.kind() {
            "field_expression" => operator(outer) == "." && self.exposes(outer),
            "parenthesized_expression" | "conditional_expression" => self.exposes(outer),
            "pointer_expression" => operator(outer) == "&",
            "init_declarator" => {
                is_value && outer.child(0).is_some_and(|it| it.kind().contains("ref"))
            }
            "argument_list" => {
                let index = values(outer).position(|it| it == node).unwrap_or_default();
                self.parsed.parent(outer).is_none_or(|call| !self.declarations.copies(call, index))
            }
            "call_expression" | "initializer_list" | "initializer_pair" | "for_range_loop" => true,
            // A value in a list that the grammar has taken for parameters.
            _ => node.kind() == "type_identifier",
        }
    }

    fn is_pure(&self, name: &str) -> bool {
        let all = self.declarations.functions[name].iter().map(|it| it.whole);
        let mut defined = all.filter(|it| it.child_by_field_name("body").is_some()).peekable();
        defined.peek().is_some() && defined.all(|it| self.keeps_to_itself(it))
    }

    fn keeps_to_itself(&self, function: Node<'a>) -> bool {
        let locals = self.declarations.locals(function);
        let is_local = |it| target(it).is_some_and(|it| locals.contains(self.parsed.text(it)));
        within(function).all(|it| !self.is_effect(it) || is_local(it))
    }

    fn has_any(&self, expression: Node) -> bool {
        within(expression).any(|it| self.is_effect(it))
    }

    /// Whether it could matter which of the two is evaluated first.
    pub(super) fn meet(&self, one: Node, other: Node) -> bool {
        self.sees(one, other) || self.sees(other, one)
    }

    pub(super) fn meet_among(&self, all: &[Node]) -> bool {
        all.iter().array_combinations().any(|[one, other]| self.meet(*one, *other))
            || all.iter().any(|it| is_pack(it) && self.meet(*it, *it))
    }

    fn sees(&self, reader: Node, writer: Node) -> bool {
        within(writer).filter(|it| self.is_effect(*it)).any(|effect| {
            match target(effect).filter(|it| self.private.contains(&it.id())) {
                Some(variable) => self.names(reader, variable),
                None => within(reader).any(|it| self.reaches_memory(it)),
            }
        })
    }

    /// Whether `writer` has an effect, and names the variable with which `value` begins.
    pub(super) fn may_change(&self, writer: Node, value: Node) -> bool {
        let variable = within(value).find(|it| it.kind() == "identifier");
        self.has_any(writer) && variable.is_some_and(|it| self.names(writer, it))
    }

    fn names(&self, expression: Node, variable: Node) -> bool {
        let name = self.parsed.text(variable);
        within(expression).any(|it| it.child_count() == 0 && self.parsed.text(it) == name)
    }

    fn reaches_memory(&self, node: Node) -> bool {
        let (text, declarations) = (self.parsed.text(node), self.declarations);
        match node.kind() {
            _ if self.is_effect(node) && target(node).is_none() => true,
            "identifier" | "type_identifier" => {
                declarations.can_change(text)
                    && !declarations.is_array(text)
                    && !self.private.contains(&node.id())
            }
            "call_expression" => {
                !declarations.is_cast(node)
                    && !declarations.callee(node).is_some_and(is_mathematics)
            }
            "pointer_expression" | "field_expression" => ["*", "->"].contains(&operator(node)),
            kind => kind == "subscript_expression",
        }
    }

    /// Whether it gives the same at any time.
    pub(super) fn is_constant(&self, expression: Node) -> bool {
        let varies = |it: Node| match it.kind() {
            "identifier" | "type_identifier" => self.declarations.can_change(self.parsed.text(it)),
            "call_expression" => !self.declarations.candidates(it).is_empty(),
            kind => ["this", "lambda_expression", "raw_string_literal"].contains(&kind),
        };
        !self.has_any(expression) && !within(expression).any(varies)
    }

    pub(super) fn is_effect(&self, node: Node) -> bool {
        match node.kind() {
            "assignment_expression" => !self.parsed.text(node).starts_with("::__kd::"),
            "identifier" | "type_identifier" if !self.active.is_empty() => {
                let name = self.parsed.text(node);
                self.declarations
                    .types_of(name)
                    .iter()
                    .chain([&name])
                    .any(|it| self.active.contains(it))
            }
            "update_expression" | "new_expression" | "delete_expression" => true,
            "call_expression" if self.declarations.is_cast(node) => false,
            kind => self.called(node).map_or(kind == "call_expression", |it| self.is_impure(it)),
        }
    }

    fn called(&self, node: Node) -> Option<&'a str> {
        match node.kind() {
            "call_expression" => self.declarations.callee(node),
            "compound_literal_expression" => {
                Some(self.declarations.name(node.child_by_field_name("type")?))
            }
            // A call in a list that the grammar has taken for parameters.
            "parameter_declaration" if self.parsed.text(node).ends_with(')') => {
                Some(self.declarations.name(node.child_by_field_name("type")?))
            }
            _ => None,
        }
    }

    fn is_impure(&self, name: &str) -> bool {
        match self.declarations.functions.contains_key(name) {
            _ if self.declarations.may_hold_function(name) => true,
            true => !self.pure.contains(name),
            false => BUILT_INS.split(' ').any(|it| name.starts_with(it)),
        }
    }
}

fn is_lambda(node: &Node) -> bool {
    node.kind() == "lambda_expression"
}

/// The `a` of `a = 1` or of `a.x++`.
fn target(effect: Node) -> Option<Node> {
    let mut target = match effect.kind() {
        "assignment_expression" => effect.child_by_field_name("left")?,
        "update_expression" => effect.child_by_field_name("argument")?,
        _ => return None,
    };
    while operator(target) == "." {
        target = target.child_by_field_name("argument")?;
    }
    Some(target).filter(|it| it.kind() == "identifier")
}

/// What is evaluated to find where a value lies: the `p` and the `i` of `p[i].x`.
pub(super) fn address_parts(value: Node) -> Vec<Node> {
    let parts = values(value).collect_vec();
    match (value.kind(), operator(value)) {
        ("parenthesized_expression", _) | ("field_expression", ".") => address_parts(parts[0]),
        ("pointer_expression", "*") | ("field_expression", "->") => vec![parts[0]],
        ("subscript_expression", _) => [parts[0]].into_iter().chain(values(parts[1])).collect(),
        (kind, _) if kind.ends_with("identifier") || kind.starts_with("template") => Vec::new(),
        _ => vec![value],
    }
}
