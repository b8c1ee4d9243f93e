//! Writes an expression so that its operands are evaluated in order, by `cpp/language/sequencing.h`.
//!
//! Only braces promise that order. So the operands are gathered in braces, and used in a lambda.

use std::{iter, ops::Range};

use itertools::Itertools;
use tree_sitter::Node;

use super::parsed::{Form, Parsed, insert};

/// What is evaluated in the braces. All else moves into the lambda.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub(super) value: Node<'a>,
    pub(super) reading: Reading,
    pub(super) is_pack: bool,
}

/// What is read in its turn, as the `i` of `f(i, i++)` must be unless `f` takes a reference.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Nothing,
    Scalars,
    Structs,
}

pub(super) struct Ordered<'a> {
    pub(super) whole: Node<'a>,
    pub(super) operands: Vec<Operand<'a>>,
    /// How many of the first operands are evaluated after the others.
    pub(super) late: usize,
    /// The type that is constructed, if `whole` is only its list of values.
    pub(super) constructed: String,
    /// Whether the result may refer to a temporary, which would not outlast the lambda.
    pub(super) may_dangle: bool,
}

impl<'a> Ordered<'a> {
    pub(super) fn new(whole: Node<'a>, operands: Vec<Operand<'a>>) -> Self {
        Self { whole, operands, late: 0, constructed: String::new(), may_dangle: false }
    }

    /// `f(a, 0, b)` becomes `apply([&](kd0, kd1) { return f(kd0, 0, kd1); }, InOrder{a, b})`.
    pub(super) fn form(&self, parsed: &Parsed, captures: &str) -> Option<Form> {
        let lambda = self.lambda(parsed, captures)?;
        let (open, close) = if self.may_dangle { ("(::__kd::kept, ", ")") } else { (" ", "") };
        let mut texts = vec![format!("{open}::__kd::apply({lambda}, ::__kd::InOrder{{")];
        let mut openings = Vec::new();
        for (index, operand) in self.operands.iter().enumerate() {
            let (group, end) = match operand.is_pack {
                true if self.is_nested(index) => ("::__kd::InOrder{", ")...}"),
                true => ("", ")..."),
                false => ("", ")"),
            };
            let helper = match operand.reading {
                Reading::Nothing => "",
                Reading::Scalars => "::__kd::copied",
                Reading::Structs => "::__kd::copied<true>",
            };
            // These stand on the operand's own line, to which a report then points.
            openings.push(insert(operand.value.start_byte(), format!("{group}{helper}(")));
            let next = if index + 1 == self.late { "} += ::__kd::InOrder{" } else { ", " };
            texts.push(format!("{end}{next}"));
        }
        *texts.last_mut()? += &format!("}}){close}");
        let mut edits = self.gaps().into_iter().zip(texts).collect_vec();
        edits.splice(1..1, openings);
        Some(edits)
    }

    /// The text before, between and after the operands.
    fn gaps(&self) -> Vec<Range<usize>> {
        let values = || self.operands.iter().map(|it| it.value);
        let starts = values().map(|it| it.start_byte()).chain([self.whole.end_byte()]);
        let ends = iter::once(self.whole.start_byte()).chain(values().map(|it| it.end_byte()));
        ends.zip(starts).map(|(end, start)| end..start).collect()
    }

    /// Only a last pack can be told from the other parameters. Any other travels as one.
    fn is_nested(&self, index: usize) -> bool {
        self.operands[index].is_pack && index + 1 < self.operands.len()
    }

    fn lambda(&self, parsed: &Parsed, captures: &str) -> Option<String> {
        let forwarded = |index| format!("static_cast<decltype(kd{index})>(kd{index})");
        let lambda = |list: &str, body: &str| {
            format!("[{captures}]({list}) -> decltype(auto) {{ return {body}; }}")
        };
        // The object's type now depends on the lambda's parameter.
        let callee = self.whole.child_by_field_name("function");
        let method = callee.and_then(|it| it.child_by_field_name("field"));
        let method = method.filter(|it| it.kind() == "template_method").map(|it| it.start_byte());
        let mut body = self.constructed.clone();
        for (index, gap) in self.gaps().into_iter().enumerate() {
            body.extend(index.checked_sub(1).map(forwarded));
            let split = method.filter(|at| index > 0 && gap.contains(at));
            body += parsed.words(gap.start..split.unwrap_or(gap.end))?;
            if let Some(at) = split {
                body += &format!("template {}", parsed.words(at..gap.end)?);
            }
        }
        if self.may_dangle {
            let kept = format!("(::__kd::Keeping<decltype({body})>{{kd_top}}, {body})");
            body = format!("::__kd::in_a_frame({})", lambda("const void* kd_top", &kept));
        }
        let mut parameters = Vec::new();
        for (index, operand) in self.operands.iter().enumerate() {
            let (one, pack) = (format!("auto&& kd{index}"), format!("auto&&... kd{index}"));
            if self.is_nested(index) {
                body = format!("::__kd::apply({}, {})", lambda(&pack, &body), forwarded(index));
            }
            parameters.push(if operand.is_pack && !self.is_nested(index) { pack } else { one });
        }
        Some(lambda(&parameters.join(", "), &body))
    }
}
