//! What the user's text declares, by name: overloads are not told apart, and only `bindings` has scopes.

use std::collections::{HashMap, HashSet};

use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::{
    constants::{Answer, Binding},
    parsed::{Parsed, is_pack, is_sign, values},
};
use crate::syntax::{children, declarators, layers, within};

/// The built-in variables, and whether they differ within a lambda of ours.
const BUILT_INS: [(&str, bool); 4] = [
    ("warpSize", false),
    ("__func__", true),
    ("__FUNCTION__", true),
    ("__PRETTY_FUNCTION__", true),
];
const NUMBERS: [&str; 2] = ["primitive_type", "sized_type_specifier"];
const HEADERS_TYPES: [&str; 4] = ["half", "__half", "nv_bfloat16", "__nv_bfloat16"];

pub(super) struct Declarations<'a> {
    pub(super) parsed: &'a Parsed<'a>,
    /// The declarations and definitions of functions, and the lambdas that variables hold.
    pub(super) functions: HashMap<&'a str, Vec<Function<'a>>>,
    /// Variables that are no templates, parameters and fields, and whether any of that name can change.
    variables: HashMap<&'a str, bool>,
    /// Each of those by itself, in the order of the text.
    pub(super) bindings: HashMap<&'a str, Vec<Binding>>,
    /// The names of the types with which each is declared.
    declared_as: HashMap<&'a str, Vec<&'a str>>,
    /// Those of which any is more than numbers.
    callables: HashSet<&'a str>,
    static_members: HashSet<&'a str>,
    /// Types, and whether any of that name may be a reference.
    types: HashMap<&'a str, bool>,
}

pub(super) struct Function<'a> {
    pub(super) whole: Node<'a>,
    pub(super) parameters: Vec<Node<'a>>,
    pub(super) returns_reference: bool,
}

impl Function<'_> {
    pub(super) fn has_room_for(&self, arguments: usize) -> bool {
        self.parameters.len() >= arguments || self.parameters.iter().any(is_pack)
    }
}

impl<'a> Declarations<'a> {
    pub(super) fn of(parsed: &'a Parsed) -> Self {
        let mut all = Self {
            parsed,
            functions: HashMap::new(),
            variables: BUILT_INS.into(),
            bindings: HashMap::new(),
            declared_as: HashMap::new(),
            callables: HashSet::new(),
            static_members: HashSet::new(),
            types: HashMap::new(),
        };
        for node in parsed.nodes() {
            match node.kind() {
                "type_definition" | "alias_declaration" => all.add_type(node, true),
                "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                    all.add_type(node, false);
                }
                "enumerator" => {
                    all.variables.entry(all.name(node)).or_default();
                    all.bind(all.name(node), Binding::new(parsed, node, Answer::Yes, false));
                }
                "structured_binding_declarator" | "lambda_capture_initializer" => {
                    let mut outer = parsed.ancestors(node);
                    let whole = outer.find(|it| {
                        it.kind() != "init_declarator" && it.kind() != "reference_declarator"
                    });
                    let names = values(node).filter(|it| it.kind() == "identifier");
                    for name in names.filter(|&it| node.child_by_field_name("right") != Some(it)) {
                        all.variables.insert(parsed.text(name), true);
                        all.bind(
                            parsed.text(name),
                            Binding::new(parsed, whole.unwrap_or(node), Answer::No, false),
                        );
                        all.callables.insert(parsed.text(name));
                    }
                }
                kind if kind.ends_with("type_parameter_declaration") => all.add_type(node, false),
                kind if kind.ends_with("declaration")
                    || ["function_definition", "for_range_loop"].contains(&kind) =>
                {
                    declarators(node).into_iter().for_each(|it| all.add(node, it));
                }
                _ => {}
            }
        }
        all
    }

    fn bind(&mut self, name: &'a str, binding: Binding) {
        self.bindings.entry(name).or_default().push(binding);
    }

    fn add_type(&mut self, node: Node<'a>, is_alias: bool) {
        let text = self.parsed.text(node);
        let is_reference = is_alias && ["&", "reference"].iter().any(|it| text.contains(it));
        let name = declarators(node).first().and_then(|it| layers(*it).last());
        let name = name.or_else(|| node.child_by_field_name("name")).or(node.named_child(0));
        if let Some(name) = name {
            *self.types.entry(self.name(name)).or_default() |= is_reference;
        }
    }

    fn add(&mut self, declaration: Node<'a>, declarator: Node<'a>) {
        let Some(name) = layers(declarator).last().map(|it| self.name(it)) else { return };
        let has = |kind| layers(declarator).any(|it| it.kind().contains(kind));
        let lambda = declarator.child_by_field_name("value");
        let lambda = lambda.filter(|it| it.kind() == "lambda_expression");
        let is_function =
            has("function") && !has("parenthesized") && !is_local(self.parsed, declaration);
        if is_function || lambda.is_some() {
            let head = lambda.unwrap_or(declarator);
            let list = layers(head).find_map(|it| it.child_by_field_name("parameters"));
            let mut parameters = list.map(children).unwrap_or_default();
            parameters.retain(|it| it.is_named());
            let whole = lambda.unwrap_or(declaration);
            let parts =
                layers(head).chain(declaration.child_by_field_name("type")).flat_map(children);
            let mut results =
                parts.filter(|it| it.kind().contains("return") || it.kind().contains("decltype"));
            let returns_reference = has("reference") || results.any(|it| self.may_be_reference(it));
            let function = Function { whole, parameters, returns_reference };
            self.functions.entry(name).or_default().push(function);
        } else if self
            .parsed
            .parent(declaration)
            .is_none_or(|it| it.kind() != "template_declaration")
        {
            let is_const = |it: Node| ["const", "constexpr"].contains(&self.parsed.text(it));
            let is_fixed = children(declaration).into_iter().any(is_const)
                && !["pointer", "reference", "array"].into_iter().any(has);
            let outer = self.parsed.parent(declaration).map(|it| it.kind());
            let is_parameter_of_template = outer == Some("template_parameter_list");
            let value = declarator.child_by_field_name("value");
            let value = value.or(declaration.child_by_field_name("default_value"));
            let is_member = declaration.kind() == "field_declaration";
            let is_static =
                children(declaration).into_iter().any(|it| self.parsed.text(it) == "static");
            let is_parameter = declaration.kind().contains("parameter");
            let value = value.filter(|_| is_fixed && !is_parameter && (is_static || !is_member));
            let is_constant =
                value.map_or(is_parameter_of_template.into(), |it| self.is_compile_time(it));
            let is_array = has("array") && !is_parameter;
            self.bind(name, Binding::new(self.parsed, declaration, is_constant, is_array));
            *self.variables.entry(name).or_default() |= !is_fixed && !is_parameter_of_template;
            let class = declaration.child_by_field_name("type");
            if has("function") || class.is_none_or(|it| !NUMBERS.contains(&it.kind())) {
                self.callables.insert(name);
            }
            let class = class.map(|it| self.name(it));
            self.declared_as.entry(name).or_default().extend(class);
            if is_member && is_static {
                self.static_members.insert(name);
            }
        }
    }

    /// `f`, of `space::f<int>` or of `object.f`.
    pub(super) fn name(&self, mut node: Node) -> &'a str {
        while let Some(inner) =
            node.child_by_field_name("name").or(node.child_by_field_name("field"))
        {
            node = inner;
        }
        match node.kind() {
            "dependent_name" => node.named_child(0).map_or("", |it| self.name(it)),
            _ => self.parsed.text(node),
        }
    }

    /// `None` if what is called is not simply named, as in `table[i](x)`.
    pub(super) fn callee(&self, call: Node) -> Option<&'a str> {
        let name = self.name(call.child_by_field_name("function")?);
        name.chars().all(|it| it.is_alphanumeric() || it == '_').then_some(name)
    }

    /// As are `float(x)`, `(T)(x)` and the helpers of the other passes.
    pub(super) fn is_cast(&self, call: Node) -> bool {
        call.child_by_field_name("function").is_some_and(|it| {
            let (text, name) = (self.parsed.text(it), self.name(it));
            let inner = it.named_child(0).filter(|_| it.kind() == "parenthesized_expression");
            it.kind() == "primitive_type"
                || ["UNSIGNED", "SIGNED", "SHORT", "LONG"].contains(&&*text.to_uppercase())
                || name.ends_with("_cast")
                || text.starts_with("::__kd::")
                || inner.is_some_and(|it| self.is_type(self.name(it)))
        })
    }

    pub(super) fn types_of(&self, variable: &str) -> &[&'a str] {
        self.declared_as.get(variable).map_or(&[], Vec::as_slice)
    }

    pub(super) fn may_hold_function(&self, variable: &str) -> bool {
        self.callables.contains(variable)
    }

    pub(super) fn is_value(&self, name: &str) -> bool {
        self.is_variable(name) && !self.types.contains_key(name)
    }

    pub(super) fn is_variable(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    pub(super) fn can_change(&self, name: &str) -> bool {
        self.variables.get(name) == Some(&true)
    }

    pub(super) fn is_static_constant(&self, name: &str) -> bool {
        self.static_members.contains(name) && !self.can_change(name)
    }

    pub(super) fn is_type(&self, name: &str) -> bool {
        (self.types.contains_key(name) || HEADERS_TYPES.contains(&name)) && !self.is_variable(name)
    }

    pub(super) fn may_be_reference(&self, parameter: Node) -> bool {
        let text = self.parsed.text(parameter);
        let is_alias = |it: Node| self.types.get(self.parsed.text(it)) == Some(&true);
        ["&", "reference", "decltype"].iter().any(|it| text.contains(it))
            || within(parameter).any(is_alias)
    }

    /// The names that a function declares for values of its own.
    pub(super) fn locals(&self, function: Node<'a>) -> HashSet<&'a str> {
        let is_own = |declaration: &Node| {
            let lasts = |it| ["static", "extern", "__shared__"].contains(&self.parsed.text(it));
            declaration.kind().ends_with("declaration")
                && !children(*declaration).into_iter().any(lasts)
        };
        let is_value = |it: &Node| layers(*it).all(|it| !it.kind().contains("reference"));
        let values = within(function).filter(is_own).flat_map(declarators).filter(is_value);
        values.filter_map(|it| layers(it).last()).map(|it| self.name(it)).collect()
    }

    /// Whether the type that the grammar sees here is one for certain.
    pub(super) fn is_surely_type(&self, typed: Node) -> bool {
        let is_name = |it: &Node| it.kind().ends_with("identifier") || it.kind() == "template_type";
        let name = typed.child_by_field_name("type").filter(is_name);
        self.parsed.text(typed).ends_with(['*', '&'])
            || name.is_none_or(|name| self.is_type(self.name(name)))
    }

    /// The grammar takes `(a) - b` for a cast of `-b`, whatever `a` is.
    pub(super) fn may_be_no_cast(&self, node: Node) -> bool {
        let field = |name| node.child_by_field_name(name);
        node.kind() == "cast_expression"
            && field("value").is_some_and(is_sign)
            && field("type").is_some_and(|it| !self.is_surely_type(it))
    }

    /// It may also take the `(T)` of `(T)*p` for a value.
    pub(super) fn may_be_cast(&self, node: Node) -> bool {
        let name = node.named_child(0).filter(|it| it.kind().ends_with("identifier"));
        node.kind() == "parenthesized_expression"
            && name.is_some_and(|it| !self.is_variable(self.name(it)))
    }

    /// It takes `a < b, c > (d)` for a template's call, whatever `a` is.
    pub(super) fn may_be_no_template(&self, node: Node) -> bool {
        ["template_function", "template_method"].contains(&node.kind()) && {
            let name = self.name(node);
            ["x", "y", "z", "w"].contains(&name)
                || self.is_variable(name) && !self.functions.contains_key(name)
        }
    }

    /// The expressions whose operators may group otherwise than the tree has them.
    pub(super) fn doubtful(&self) -> FxHashSet<usize> {
        let found = |it: Node| {
            self.may_be_no_cast(it) || self.may_be_cast(it) || self.may_be_no_template(it)
        };
        self.parsed.holders(found, is_operation)
    }
}

/// Whether it is an expression, and not just brackets around one.
pub(super) fn is_operation(node: Node) -> bool {
    node.kind().ends_with("_expression") && node.kind() != "parenthesized_expression"
}

/// Within a function, the grammar takes `Pair p(a, b);` for another function's declaration.
fn is_local(parsed: &Parsed, declaration: Node) -> bool {
    declaration.kind() == "declaration"
        && parsed
            .ancestors(declaration)
            .take_while(|it| it.kind() != "field_declaration_list")
            .any(|it| it.kind() == "compound_statement")
}

/// The values of such a variable, which the grammar has taken for parameters.
pub(super) fn is_list_of_values(parsed: &Parsed, list: Node) -> bool {
    let declarator = || parsed.parent(list).filter(|it| it.kind() == "function_declarator");
    let is_plain = |it: &Node| {
        it.child_by_field_name("declarator").is_some_and(|name| name.kind() == "identifier")
    };
    list.kind() == "parameter_list"
        && declarator()
            .filter(is_plain)
            .and_then(|it| parsed.parent(it))
            .is_some_and(|it| is_local(parsed, it))
}
