//! The user's text with its tree, and what every pass asks of them.

use std::{collections::HashSet, iter, ops::Range};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::DeviceSource;
use crate::{
    syntax::{children, parse, within},
    user_text::UserText,
};

/// What to put in the place of some bytes. Their line breaks stay.
pub(super) type Edit = (Range<usize>, String);

/// The edits of one expression, in the order of the text.
pub(super) type Form = Vec<Edit>;

/// The forms that one expression may take, the best first. There is at least one.
pub(super) type Place = Vec<Form>;

pub(super) type Pass<'a> = &'a dyn Fn(&Parsed) -> Vec<Place>;

pub(super) fn insert(at: usize, words: impl Into<String>) -> Edit {
    (at..at, words.into())
}

/// `open` must leave a bracket open.
pub(super) fn around(open: impl Into<String>, node: Node) -> Form {
    vec![insert(node.start_byte(), open), insert(node.end_byte(), ")")]
}

pub(super) struct Parsed<'a> {
    pub(super) source: &'a DeviceSource<'a>,
    /// Where each line comes from.
    pub(super) user: &'a UserText<'a>,
    text: &'a [u8],
    pub(super) root: Node<'a>,
    /// The tree's own way to a parent is a search from the root.
    parents: FxHashMap<usize, Node<'a>>,
}

impl<'a> Parsed<'a> {
    pub(super) fn read<T>(
        source: &DeviceSource,
        user: &UserText,
        text: &[u8],
        reader: impl FnOnce(&Parsed) -> T,
    ) -> T {
        let tree = parse(&readable(text));
        let root = tree.root_node();
        let parents =
            within(root).flat_map(|it| children(it).into_iter().map(move |child| (child.id(), it)));
        reader(&Parsed { source, user, text, root, parents: parents.collect() })
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = Node<'a>> {
        within(self.root)
    }

    pub(super) fn parent(&self, node: Node) -> Option<Node<'a>> {
        self.parents.get(&node.id()).copied()
    }

    pub(super) fn ancestors(&self, node: Node) -> impl Iterator<Item = Node<'a>> + use<'_, 'a> {
        iter::successors(self.parent(node), |it| self.parent(*it))
    }

    /// The nodes that are `found`, and those above each for as long as they `hold` it.
    pub(super) fn holders(
        &self,
        found: impl Fn(Node) -> bool,
        hold: impl Fn(Node) -> bool,
    ) -> FxHashSet<usize> {
        let mut all = FxHashSet::default();
        for node in self.nodes().filter(|it| found(*it)) {
            for holder in iter::once(node).chain(self.ancestors(node).take_while(|it| hold(*it))) {
                if !all.insert(holder.id()) {
                    break;
                }
            }
        }
        all
    }

    /// `None` if they are no UTF-8, as a string may not be.
    pub(super) fn words(&self, bytes: Range<usize>) -> Option<&'a str> {
        str::from_utf8(&self.text[bytes]).ok()
    }

    pub(super) fn text(&self, node: Node) -> &'a str {
        self.words(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn names(&self, name_in: impl Fn(Node) -> Option<Node>) -> HashSet<&'a str> {
        self.nodes().filter_map(name_in).map(|name| self.text(name)).collect()
    }

    /// Whether a function or a lambda has any of these words before its body or its initialisers.
    pub(super) fn is_marked(&self, function: Node, marks: &[&str]) -> bool {
        let field = |name| function.child_by_field_name(name);
        let end = field("declarator").map(|it| it.end_byte());
        let end = end.or(field("body").map(|it| it.start_byte())).unwrap_or(function.start_byte());
        let head = String::from_utf8_lossy(&self.text[function.start_byte()..end]);
        marks.iter().any(|mark| head.contains(mark))
    }

    pub(super) fn is_device_function(&self, function: Node) -> bool {
        !self.source.has_host_code
            || self.is_marked(function, &["__global__", "__device__", "constexpr"])
    }

    /// Signatures are left alone, for they must stay the same as the host's.
    pub(super) fn is_device_code(&self, node: Node) -> bool {
        let (mut has_value, mut is_signature) = (false, false);
        for outer in self.ancestors(node) {
            match outer.kind() {
                "lambda_expression" => return true,
                "function_definition" => {
                    let Some(name) = outer.child_by_field_name("declarator") else { return false };
                    return node.start_byte() >= name.end_byte() && self.is_device_function(outer);
                }
                "function_declarator" | "template_parameter_list" => is_signature = true,
                kind => has_value |= ["init_declarator", "field_declaration"].contains(&kind),
            }
        }
        has_value && !is_signature
    }

    /// As a compiler's message names the line on which a place begins.
    pub(super) fn line_of(&self, place: &Place) -> String {
        let row = self.text[..place[0][0].0.start].iter().filter(|&&byte| byte == b'\n').count();
        let (file, number) = self.user.origin(row);
        format!("{file}:{number}:")
    }

    /// An outer form must come before an inner one. An edit within what another replaces is dropped.
    pub(super) fn with<'f>(&self, forms: impl Iterator<Item = &'f Form>) -> Vec<u8> {
        // At one byte, the inner form closes first and the outer one opens first.
        let ranked = forms.zip(1..).flat_map(|(form, rank): (_, isize)| {
            let closes = move |index| index > 0 && index + 1 == form.len();
            form.iter()
                .enumerate()
                .map(move |(index, it)| (it, if closes(index) { -rank } else { rank }))
        });
        let (mut edited, mut done) = (Vec::new(), 0);
        for ((bytes, words), _) in ranked.sorted_by_key(|((it, _), rank)| (it.start, it.end, *rank))
        {
            let Some(kept) = self.text.get(done..bytes.start) else { continue };
            let line_breaks = self.text[bytes.clone()].iter().filter(|&&byte| byte == b'\n');
            edited
                .extend(kept.iter().chain(words.replace('\n', " ").as_bytes()).chain(line_breaks));
            done = bytes.end;
        }
        [&edited, &self.text[done..]].concat()
    }
}

pub(super) fn operator(node: Node) -> &'static str {
    node.child_by_field_name("operator").map_or("", |it| it.kind())
}

/// Whether it begins with an operator that may have one operand or two.
pub(super) fn is_sign(node: Node) -> bool {
    ["+", "-", "*", "&"].contains(&operator(node))
}

pub(super) fn is_pack(node: &Node) -> bool {
    node.kind().contains("variadic") || node.kind().contains("pack")
}

pub(super) fn values(list: Node) -> impl Iterator<Item = Node> {
    children(list).into_iter().filter(|it| it.is_named() && it.kind() != "comment")
}

pub(super) fn arguments(call: Node) -> Vec<Node> {
    call.child_by_field_name("arguments").into_iter().flat_map(values).collect()
}

pub(super) fn is_arithmetic(node: Node) -> bool {
    node.kind() == "binary_expression" && ["+", "-", "*", "/"].contains(&operator(node))
}

/// The grammar has no `unsigned(x)` or `p->*m`. It can read `UNSIGNED(x)` and `p-> m`, and nothing moves.
fn readable(text: &[u8]) -> Vec<u8> {
    let mut text = text.to_vec();
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    for bracket in text.iter().positions(|&byte| byte == b'(').collect_vec() {
        let start = bracket - text[..bracket].iter().rev().take_while(|it| is_letter(it)).count();
        if let b"unsigned" | b"signed" | b"short" | b"long" = &text[start..bracket] {
            text[start..bracket].make_ascii_uppercase();
        }
    }
    for arrow in text.windows(3).positions(|it| it == b"->*").collect_vec() {
        text[arrow + 2] = b' ';
    }
    text
}
