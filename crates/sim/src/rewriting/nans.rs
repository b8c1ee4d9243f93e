//! Finds the results of arithmetic, so that `cpp/language/nans.h` can give a NaN a GPU's bits.
//!
//! Only results are touched, so what a kernel merely copies keeps its bits.

use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::{
    declarations::{Declarations, is_list_of_values, is_operation},
    parsed::{Form, Parsed, Place, around, is_arithmetic, operator},
};
use crate::syntax::children;

/// The functions that compute a float, less any `__` before, and any `f` and rounding after.
const MATHEMATICS: &str = "abs acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cospi \
    cyl_bessel_i0 cyl_bessel_i1 erf erfc erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs fadd fdim \
    fdiv fdivide floor fma fmaf_ieee fmax fmin fmod fmul frcp frexp frsqrt fsqrt fsub hypot j0 j1 jn \
    ldexp lgamma log log10 log1p log2 logb modf nearbyint nextafter norm norm3d norm4d normcdf \
    normcdfinv pow rcbrt remainder remquo rhypot rint rnorm rnorm3d rnorm4d round rsqrt scalbln \
    scalbn sin sinh sinpi sqrt tan tanh tgamma trunc y0 y1 yn";

/// Those whose NaN is not a GPU's if it is a double. `Double` in nans.h must have each.
const SENSITIVE: [&str; 8] = ["abs", "acos", "asin", "fabs", "log10", "tgamma", "y0", "y1"];
/// nvcc negates these by their sign bit, where it would otherwise use arithmetic.
const FLIPPED: [&str; 2] = ["logf", "__builtin_nanf"];

pub(super) fn results(parsed: &Parsed) -> Vec<Place> {
    let finder = Finder::new(parsed);
    let places = parsed.nodes().flat_map(|node| {
        let result = finder.helper(node).map(|helper| after_comma(helper, node));
        let operand = result.as_ref().and_then(|_| finder.negated(node));
        let both = [result, operand.or_else(|| finder.argument(node))];
        both.map(|it| it.filter(|_| parsed.is_device_code(node)))
    });
    places.flatten().map(|form| vec![form]).collect()
}

fn after_comma(helper: &str, node: Node) -> Form {
    around(format!("(::__kd::{helper}, "), node)
}

pub(super) fn is_mathematics(name: &str) -> bool {
    let name = name.trim_start_matches("__");
    let rounded = ["_rn", "_rz", "_ru", "_rd"].iter().find_map(|it| name.strip_suffix(it));
    let name = rounded.unwrap_or(name);
    MATHEMATICS.split(' ').any(|it| it == name || Some(it) == name.strip_suffix('f'))
}

/// The sets hold the ids of expressions.
struct Finder<'a> {
    parsed: &'a Parsed<'a>,
    declarations: Declarations<'a>,
    doubtful: FxHashSet<usize>,
    /// With a sign that the grammar has taken for the start of a cast's operand.
    false_casts: FxHashSet<usize>,
    false_templates: FxHashSet<usize>,
    /// Where a float may become a double. `None` if that may be anywhere.
    wide: Option<FxHashSet<usize>>,
}

impl<'a> Finder<'a> {
    fn new(parsed: &'a Parsed) -> Self {
        let declarations = Declarations::of(parsed);
        let is_double = |it: Node| {
            let text = parsed.text(it);
            match it.kind() {
                "number_literal" => text.contains(['.', 'e', 'E']) && !text.ends_with(['f', 'F']),
                "identifier" => is_mathematics(text) && !text.ends_with('f'),
                _ => false,
            }
        };
        let has_doubles =
            parsed.nodes().any(|it| it.child_count() == 0 && parsed.text(it).contains("double"));
        Self {
            parsed,
            doubtful: declarations.doubtful(),
            false_casts: parsed.holders(|it| declarations.may_be_no_cast(it), is_operation),
            false_templates: parsed.holders(|it| declarations.may_be_no_template(it), is_operation),
            wide: (!has_doubles).then(|| parsed.holders(is_double, |_| true)),
            declarations,
        }
    }

    fn helper(&self, node: Node<'a>) -> Option<&'static str> {
        let (helper, is_wanted) = match node.kind() {
            "assignment_expression" => (
                "updated",
                ["+=", "-=", "*=", "/="].contains(&operator(node)) && self.is_whole(node),
            ),
            "call_expression" | "fold_expression" => {
                ("computed", self.computes(node) && self.is_kept(node))
            }
            // In `float y(a * b);`, which the grammar reads as a pointer to an `a`.
            "parameter_declaration" => (
                "computed",
                node.child_by_field_name("declarator")?.kind() == "pointer_declarator"
                    && is_list_of_values(self.parsed, self.parsed.parent(node)?)
                    && !self.declarations.is_surely_type(node),
            ),
            _ if !self.computes(node) => return None,
            _ => (helper_of_operator(node), self.is_kept(node) && self.is_whole(node)),
        };
        (is_wanted && !self.parsed.parent(node)?.has_error()).then_some(helper)
    }

    fn computes(&self, node: Node) -> bool {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "call_expression" => field("function").is_some_and(|it| {
                it.kind() != "field_expression" && is_mathematics(self.declarations.name(it))
            }),
            "fold_expression" => ["+", "-", "*", "/"].contains(&operator(node)),
            "unary_expression" if operator(node) == "-" => {
                field("argument").is_some_and(|it| !self.is_flipped(it))
            }
            "binary_expression" => is_arithmetic(node) && !self.is_converted_load(node),
            // The `-` of `*(p) - b` or of `(float)(a) - b` may lie deep in the tree.
            "cast_expression" | "pointer_expression" | "unary_expression" => {
                self.false_casts.contains(&node.id())
            }
            _ => false,
        }
    }

    fn is_flipped(&self, negated: Node) -> bool {
        match negated.kind() {
            "parenthesized_expression" => {
                negated.named_child(0).is_some_and(|it| self.is_flipped(it))
            }
            "call_expression" => {
                negated.child(0).is_some_and(|it| FLIPPED.contains(&self.parsed.text(it)))
            }
            kind => kind == "number_literal",
        }
    }

    fn negated(&self, node: Node) -> Option<Form> {
        let operand = node.child_by_field_name("argument").filter(|_| operator(node) == "-")?;
        (!self.doubtful.contains(&node.id())).then(|| after_comma("sensitive", operand))
    }

    /// For the library's functions whose result alone does not show what a GPU's would be.
    fn argument(&self, call: Node) -> Option<Form> {
        let callee = call.child_by_field_name("function").filter(|it| !it.has_error())?;
        let list = call.child_by_field_name("arguments").filter(|it| !it.has_error())?;
        let first = list
            .named_child(0)
            .filter(|it| !["initializer_list", "parameter_pack_expansion"].contains(&it.kind()))?;
        let written = self.parsed.text(callee);
        let name = written.trim_start_matches("::").trim_start_matches("std::");
        if self.declarations.functions.contains_key(name) || self.declarations.is_variable(name) {
            None
        } else if SENSITIVE.contains(&name) && list.named_child_count() == 1 {
            // Only a name with no namespace is looked up by its argument's type.
            let namespace = callee.start_byte()..callee.end_byte() - name.len();
            Some([vec![(namespace, " ".into())], after_comma("sensitive", first)].concat())
        } else {
            let is_angle = name.trim_start_matches("__").starts_with("sincos");
            (is_angle && list.named_child_count() == 3).then(|| after_comma("angle", first))
        }
    }

    /// As is `(T)*p`.
    fn is_converted_load(&self, node: Node) -> bool {
        let left = node.child_by_field_name("left").filter(|it| self.declarations.may_be_cast(*it));
        let name = left.and_then(|it| it.named_child(0)).map(|it| self.declarations.name(it));
        operator(node) == "*" && name.is_some_and(|it| self.declarations.is_type(it))
    }

    /// Whether brackets around it are sure to leave the meaning as it is.
    fn is_whole(&self, node: Node) -> bool {
        let operators = ["binary", "unary", "cast", "pointer"];
        let is_operator = |it: &Node| operators.iter().any(|kind| it.kind().starts_with(kind));
        match self.parsed.ancestors(node).take_while(is_operator).last() {
            Some(outermost) => !self.doubtful.contains(&outermost.id()),
            None => !self.false_templates.contains(&node.id()),
        }
    }

    /// Whether a NaN's bits could outlast the expression. Those of an index or a comparison do not,
    /// and nor do those of an operand, unless it becomes a double.
    fn is_kept(&self, mut node: Node<'a>) -> bool {
        let mut is_operand = false;
        while let Some(outer) = self.parsed.parent(node) {
            let is = |field| outer.child_by_field_name(field) == Some(node);
            let is_value = match outer.kind() {
                "parenthesized_expression" | "cast_expression" | "parameter_pack_expansion" => None,
                "binary_expression" if is_arithmetic(outer) => None,
                "unary_expression" if ["+", "-"].contains(&operator(outer)) => None,
                "conditional_expression" if !is("condition") => None,
                "assignment_expression" | "comma_expression" => Some(is("right")),
                "init_declarator" | "initializer_pair" | "declaration" => Some(is("value")),
                "field_declaration" => Some(is("default_value")),
                "argument_list"
                | "initializer_list"
                | "return_statement"
                | "fold_expression"
                | "lambda_capture_initializer" => Some(true),
                "expression_statement" => Some(self.ends_statement_expression(outer)),
                _ => Some(false),
            };
            if let Some(is_value) = is_value {
                let is_wide = self.wide.as_ref().is_none_or(|it| it.contains(&node.id()));
                return is_value && (!is_operand || is_wide);
            }
            is_operand = is_operand || self.computes(outer);
            node = outer;
        }
        false
    }

    /// As `a * b;` does in `({ ...; a * b; })`.
    fn ends_statement_expression(&self, statement: Node) -> bool {
        let mut outer = self.parsed.ancestors(statement);
        let (Some(block), Some(brackets)) = (outer.next(), outer.next()) else { return false };
        brackets.kind() == "parenthesized_expression"
            && children(block).iter().nth_back(1) == Some(&statement)
    }
}

fn helper_of_operator(node: Node) -> &'static str {
    let is_literal =
        |side| node.child_by_field_name(side).is_some_and(|it| it.kind() == "number_literal");
    let is_constant = operator(node) == "/" && is_literal("left") && is_literal("right");
    if is_constant { "of_literals" } else { "computed" }
}
