//! Finds the expressions whose operands may see each other's effects, and gives them nvcc's order.
//!
//! That is from left to right, but for an assignment and what `callee_order` says. clang++ has the
//! same order of itself, and g++ mostly the opposite. Each place's last form stops the thread.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::{
    DEVICE_LAMBDA, callee_order,
    constants::Answer,
    declarations::{Declarations, is_list_of_values},
    effects::{Effects, address_parts},
    ordered::{Operand, Ordered, Reading},
    parsed::{Form, Parsed, Place, arguments, around, insert, is_pack, operator, values},
};
use crate::{
    compiler::Code,
    syntax::{children, within},
};

/// Nothing in these is evaluated, and a lambda may not stand there.
const UNEVALUATED: [&str; 6] = [
    "sizeof_expression",
    "decltype",
    "noexcept",
    "requires_expression",
    "static_assert_declaration",
    "template_argument_list",
];
/// Every compiler evaluates these from left to right.
const IN_ORDER: [&str; 6] = ["&&", "||", "and", "or", "<<", ">>"];

pub(super) fn operands(parsed: &Parsed, is_clang: bool) -> Vec<Place> {
    let declarations = Declarations::of(parsed);
    let finder = Finder {
        parsed,
        declarations: &declarations,
        effects: Effects::of(parsed, &declarations),
        doubtful: declarations.doubtful(),
        has_list_constructors: parsed
            .nodes()
            .any(|it| it.child_count() == 0 && parsed.text(it) == "initializer_list"),
        is_clang,
    };
    let places = parsed.nodes().filter_map(|node| {
        let forms = match node.kind() {
            "call_expression" => finder.call(node),
            _ if is_clang => None,
            "binary_expression" => finder.operation(node),
            "fold_expression" => finder.fold(node),
            "assignment_expression" => finder.assignment(node),
            "argument_list" | "parameter_list" => finder.construction(node),
            _ => None,
        };
        let forms = forms.filter(|_| finder.is_evaluated_on_device(node))?;
        Some(forms.into_iter().chain(finder.stop(node)).unique().collect_vec())
    });
    places.filter(|it| !it.is_empty()).collect()
}

struct Finder<'a> {
    parsed: &'a Parsed<'a>,
    declarations: &'a Declarations<'a>,
    effects: Effects<'a>,
    doubtful: FxHashSet<usize>,
    /// Braces would choose such a constructor.
    has_list_constructors: bool,
    is_clang: bool,
}

/// Each kind of expression gives `None` if its order is right as it is, or does not matter.
impl<'a> Finder<'a> {
    fn call(&self, call: Node<'a>) -> Option<Place> {
        let (all, declarations) = (arguments(call), self.declarations);
        let (object, is_read) = self.object(call.child_by_field_name("function")?);
        let parts = if is_read { vec![object] } else { address_parts(object) };
        let matters = parts.iter().cartesian_product(&all).any(|(a, b)| self.effects.meet(*a, *b));
        let is_late = match matters.then(|| callee_order::comes_last(declarations, call)) {
            Some(Answer::Perhaps) => return Some(Vec::new()),
            answer => answer == Some(Answer::Yes),
        };
        // A constructor is taken to have an effect if it only sets its members.
        let mut defaults = declarations.defaults(call);
        defaults.retain(|it| !declarations.callee(*it).is_some_and(|it| declarations.is_type(it)));
        if !self.is_clang && self.effects.meet_among(&defaults) {
            return Some(Vec::new());
        }
        if !is_late && (self.is_clang || !self.effects.meet_among(&[&all[..], &defaults].concat()))
        {
            return None;
        }
        let mut operands =
            if parts.is_empty() { Vec::new() } else { self.operand(object, is_read, false, &[]) };
        let late = if is_late { operands.len() } else { 0 };
        for (index, &value) in all.iter().enumerate() {
            let copies = declarations.copies(call, index);
            operands.extend(self.operand(value, copies, copies, &all[index + 1..]));
        }
        let may_dangle = declarations.may_return_temporary(call);
        let ordered = Ordered { late, may_dangle, ..Ordered::new(call, operands) };
        Some(self.as_parameters(call).into_iter().chain(self.through_lambda(ordered)).collect())
    }

    /// What a callee evaluates, and whether it needs its value or only its address.
    fn object(&self, callee: Node<'a>) -> (Node<'a>, bool) {
        let inner = callee.named_child(0).unwrap_or(callee);
        match callee.kind() {
            "parenthesized_expression" if inner.kind() == "field_expression" => self.object(inner),
            "field_expression" => (inner, operator(callee) == "->"),
            _ => (callee, false),
        }
    }

    /// Where the parameters' types can be had, even conversions are made in their turn.
    fn as_parameters(&self, call: Node) -> Option<Form> {
        let callee = call.child(0).filter(|it| it.kind().ends_with("identifier"))?;
        // Only its type shows whether a pointer or a functor reads the `i` of `f(i, i++)` at once.
        let needs_type = self.declarations.may_hold_function(self.parsed.text(callee))
            && arguments(call)
                .iter()
                .array_combinations()
                .any(|[a, b]| self.effects.may_change(*b, *a))
            && self.declarations.shows_parameters(self.parsed.text(callee));
        let list = call.child(1).filter(|_| needs_type || self.declarations.is_plain_call(call))?;
        let open = format!(", decltype(::__kd::parameters({})){{", self.parsed.text(callee));
        let form = [vec![insert(call.start_byte(), " ::__kd::apply(")], braces(list, &open, "})")];
        self.unless_on_host(call, "", form.concat())
    }

    /// A class's operator is a call too, and g++ reads the `i` of `i + next(i)` last.
    fn operation(&self, node: Node<'a>) -> Option<Place> {
        let (left, right) = (node.child_by_field_name("left")?, node.child_by_field_name("right")?);
        let is_unordered =
            |it: &Node| it.kind() == node.kind() && !IN_ORDER.contains(&operator(*it));
        if !is_unordered(&node) || !self.effects.meet(left, right) {
            return None;
        }
        let outermost = self.parsed.ancestors(node).take_while(is_unordered).last();
        if self.doubtful.contains(&outermost.unwrap_or(node).id()) {
            return Some(Vec::new());
        }
        let left = self.operand(left, true, self.declarations.copies_left(node), &[right]);
        let operands = [left, self.gather(right, Reading::Scalars)].concat();
        Some(self.through_lambda(Ordered::new(node, operands)))
    }

    /// As `(next(pack) + ...)` is, with or without a constant to start from.
    fn fold(&self, node: Node<'a>) -> Option<Place> {
        let value = values(node).filter(|it| !self.effects.is_constant(*it)).exactly_one().ok()?;
        let is_ordered = IN_ORDER.contains(&operator(node)) || operator(node).ends_with([',', '=']);
        let pack = Operand { value, reading: Reading::Scalars, is_pack: true };
        (!is_ordered && self.effects.meet(value, value))
            .then(|| self.through_lambda(Ordered::new(node, vec![pack])))
    }

    /// The right side comes first. But g++ finds the `a[i]` of `a[i] = next(i)` before it makes the
    /// outermost call, and that of a struct before all else.
    fn assignment(&self, node: Node<'a>) -> Option<Place> {
        let (left, right) = (node.child_by_field_name("left")?, node.child_by_field_name("right")?);
        let parts = address_parts(left);
        if !parts.iter().any(|it| self.effects.meet(*it, right)) {
            return None;
        }
        let copied =
            (right.kind() != "initializer_list").then(|| around(" ::__kd::copied(", right));
        if copied.is_some() && operator(node) != "=" {
            return Some(copied.into_iter().collect());
        }
        let parts = parts.into_iter().filter(|it| !it.kind().ends_with("identifier"));
        let mut operands = parts.flat_map(|it| self.gather(it, Reading::Nothing)).collect_vec();
        let late = operands.len();
        operands.extend(self.gather(right, Reading::Scalars));
        let forms = self.through_lambda(Ordered { late, ..Ordered::new(node, operands) });
        Some(forms.into_iter().chain(copied).collect())
    }

    /// The list of `Pair p(a, b);`, of `new Pair(a, b)` or of a member's initialiser.
    fn construction(&self, list: Node<'a>) -> Option<Place> {
        let outer = self.parsed.parent(list)?;
        let is_variable = outer.kind() == "init_declarator" || is_list_of_values(self.parsed, list);
        let name = match outer.kind() {
            "new_expression" if outer.child_by_field_name("arguments") == Some(list) => {
                outer.child_by_field_name("type")?
            }
            "field_initializer" => list.prev_sibling()?,
            _ if is_variable => self.parsed.parent(outer)?.child_by_field_name("type")?,
            _ => return None,
        };
        let all = values(list).collect_vec();
        if !self.effects.meet_among(&all) {
            return None;
        }
        let (declarations, mut operands) = (self.declarations, Vec::new());
        let (constructed, class) = match declarations.types_of(self.parsed.text(name)) {
            [.., class] => (format!("decltype({})", self.parsed.text(name)), *class),
            [] => (self.parsed.text(name).to_owned(), declarations.name(name)),
        };
        for (index, &value) in all.iter().enumerate() {
            let constructors = declarations.functions.get(class);
            let copies = constructors.is_some_and(|it| !declarations.may_bind(it, &all, index));
            operands.extend(self.operand(value, copies, copies, &all[index + 1..]));
        }
        let mut forms =
            self.through_lambda(Ordered { constructed, ..Ordered::new(list, operands) });
        for form in &mut forms {
            // What is not on the stack is moved to its place, for g++ would not report the store.
            form[0].1.insert_str(0, if is_variable { "((" } else { "(::__kd::copied(" });
            form.last_mut()?.1 += "))";
        }
        if !self.has_list_constructors && !self.is_shared_with_host(list) {
            forms.insert(0, braces(list, "{", "}"));
        }
        Some(forms)
    }

    /// A struct is copied only if it is passed by value and a `later` operand names it, for what
    /// is passed may be a view of it.
    fn operand(
        &self,
        value: Node<'a>,
        scalars: bool,
        structs: bool,
        later: &[Node],
    ) -> Vec<Operand<'a>> {
        let reading = match scalars {
            true if structs && later.iter().any(|it| self.effects.may_change(*it, value)) => {
                Reading::Structs
            }
            true => Reading::Scalars,
            false => Reading::Nothing,
        };
        self.gather(value, reading)
    }

    /// Constants stay in the call, where `0` may be a pointer and a name may be overloaded.
    fn gather(&self, value: Node<'a>, reading: Reading) -> Vec<Operand<'a>> {
        let operand = |reading| vec![Operand { value, reading, is_pack: false }];
        match value.kind() {
            "initializer_list" => values(value).flat_map(|it| self.gather(it, reading)).collect(),
            "initializer_pair" | "parameter_pack_expansion" => {
                let is_pack = is_pack(&value);
                let inner = value.child_by_field_name(if is_pack { "pattern" } else { "value" });
                let operands = inner.into_iter().flat_map(|it| self.gather(it, reading));
                operands.map(|it| Operand { is_pack: it.is_pack || is_pack, ..it }).collect()
            }
            _ if self.effects.is_constant(value) => Vec::new(),
            _ if reading == Reading::Nothing && self.is_fixed(value) => operand(Reading::Scalars),
            _ => operand(reading),
        }
    }

    /// A `static const` member may have no address, and a reference to it would not link.
    fn is_fixed(&self, value: Node) -> bool {
        match value.kind() {
            "parenthesized_expression" => values(value).all(|it| self.is_fixed(it)),
            "conditional_expression" => values(value).skip(1).any(|it| self.is_fixed(it)),
            _ => self.declarations.is_static_constant(self.declarations.name(value)),
        }
    }

    /// A bit-field takes no reference and a function's name may be a variable's too, so there is a
    /// second form, which copies the members and leaves plain names in the call.
    fn through_lambda(&self, mut ordered: Ordered<'a>) -> Place {
        if self.may_name_kernels(ordered.whole) {
            return Vec::new();
        }
        let forms_of = |ordered: &Ordered| {
            let captures = self.captures(ordered.whole).iter();
            captures.filter_map(|it| ordered.form(self.parsed, it)).collect_vec()
        };
        let first = forms_of(&ordered);
        let mut rest = ordered.operands.split_off(ordered.late);
        rest.retain(|it| {
            it.reading != Reading::Nothing || !it.value.kind().ends_with("identifier")
        });
        for member in rest.iter_mut().filter(|it| it.value.kind() == "field_expression") {
            member.reading = Reading::Scalars;
        }
        ordered.operands.extend(rest);
        let forms = first.into_iter().chain(forms_of(&ordered));
        forms
            .filter_map(|it| self.unless_on_host(ordered.whole, &ordered.constructed, it))
            .collect()
    }

    /// The likelier first. g++ fails to capture `this` by itself for the `Base::f()` of a template.
    fn captures(&self, node: Node) -> &'static [&'static str] {
        let Some(function) = self.functions_around(node).next() else { return &["&"] };
        let is_method = function.kind() == "function_definition"
            && self.parsed.ancestors(function).any(|it| it.kind() == "field_declaration_list")
            && !self.parsed.is_marked(function, &["static", "friend"]);
        if is_method { &["&, this", "&"] } else { &["&", "&, this"] }
    }

    fn stop(&self, node: Node) -> Option<Form> {
        let effect = || values(node).flat_map(within).find(|it| self.effects.is_effect(*it));
        let place = if node.kind().ends_with("_list") { effect()? } else { node };
        Some(around("(::__kd::unordered(), ", place))
    }

    /// Thrust's functors are built with the host's code, which keeps the host's order.
    fn unless_on_host(&self, whole: Node, constructed: &str, mut form: Form) -> Option<Form> {
        if !self.is_shared_with_host(whole) {
            return Some(form);
        }
        let choice = format!("(::__kd::is_on_host() ? {constructed}{} : ", self.repeated(whole)?);
        form.insert(0, insert(whole.start_byte(), choice));
        form.last_mut()?.1.push(')');
        Some(form)
    }

    /// Its text, if that means the same when it is written again on one line.
    fn repeated(&self, node: Node) -> Option<&'a str> {
        let is_unique = |it: Node| it.kind() == "raw_string_literal" || it.kind() == "comment";
        self.parsed.words(node.byte_range()).filter(|_| !within(node).any(is_unique))
    }

    fn is_shared_with_host(&self, node: Node) -> bool {
        self.parsed.source.code == Code::Host
            && !self.functions_around(node).any(|it| self.is_only_device(it))
    }

    /// A lambda's mark does not show whether it is `__host__` too.
    fn is_only_device(&self, function: Node) -> bool {
        let has = |marks: &[&str]| self.parsed.is_marked(function, marks);
        !self.parsed.source.has_host_code
            || has(&["__global__", "__device__"]) && !has(&["__host__", DEVICE_LAMBDA])
    }

    fn functions_around(&self, node: Node) -> impl Iterator<Item = Node<'a>> {
        let kinds = ["function_definition", "lambda_expression"];
        self.parsed.ancestors(node).filter(move |it| kinds.contains(&it.kind()))
    }

    /// A kernel's name may hold a lambda's number, which one of ours before it would change.
    fn may_name_kernels(&self, node: Node) -> bool {
        let body = self.functions_around(node).next().and_then(|it| children(it).pop());
        !self.functions_around(node).any(|it| self.is_only_device(it))
            && body.into_iter().flat_map(within).any(|it| self.parsed.text(it) == DEVICE_LAMBDA)
    }

    /// In a function, or as a member's default value.
    fn is_evaluated_on_device(&self, node: Node) -> bool {
        let function = self.functions_around(node).next();
        let mut inside = self.parsed.ancestors(node).take_while(|it| Some(*it) != function);
        self.parsed.is_device_code(node)
            && match function {
                Some(_) => self.functions_around(node).any(|it| self.parsed.is_device_function(it)),
                None => self.parsed.ancestors(node).any(|it| it.kind() == "field_declaration"),
            }
            && !inside.any(|it| UNEVALUATED.contains(&it.kind()))
    }
}

/// Puts these in the place of a list's brackets.
fn braces(list: Node, open: &str, close: &str) -> Form {
    let (start, end) = (list.start_byte(), list.end_byte());
    vec![(start..start + 1, open.into()), (end - 1..end, close.into())]
}
