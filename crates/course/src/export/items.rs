//! Splits a formatted CUDA file into its top-level items, and finds the names in each.

use itertools::Itertools;

/// Macros whose tests an export settles, and whether nvcc defines each.
const SETTLED: [(&str, bool); 3] =
    [("KERNEL_DAYS_SIMULATOR", false), ("KERNEL_DAYS_CACHE_HINT", false), ("INFINITY", true)];
/// Words before a parenthesis that are not a function's name.
const ATTRIBUTES: [&str; 6] =
    ["__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__align__", "alignas", "decltype"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Type,
    Function,
    Kernel,
    /// A constant, a variable or a macro.
    Value,
    /// A line that opens a namespace.
    Opening,
    /// A line that closes one.
    Closing,
    /// What defines nothing, and is kept with its file: a directive, or `using namespace`.
    Frame,
    /// A comment on its own, or an assertion.
    Remark,
}

/// A definition, with the comment above it.
pub(super) struct Item {
    pub text: String,
    pub kind: Kind,
    pub defines: Vec<String>,
    /// The innermost namespace that it is in, as `name::`, or nothing.
    pub space: String,
    /// Each name, both alone and after every namespace that it might be found in.
    pub uses: Vec<String>,
    /// A function's, each as its tokens.
    pub parameters: Vec<Vec<String>>,
    pub follows_a_gap: bool,
}

#[derive(Default)]
pub(super) struct Parsed {
    /// The comment that it opens with.
    pub introduction: String,
    /// The course's files that it includes, as it spells them.
    pub includes: Vec<String>,
    pub items: Vec<Item>,
}

pub(super) fn parse(text: &str) -> Parsed {
    let (mut parsed, lines) = (Parsed::default(), settled(text));
    let opening = lines.iter().take_while(|line| line.starts_with("//")).count();
    parsed.introduction = lines[..opening].iter().flat_map(|line| [line, "\n"]).collect();
    let (mut text, mut code, mut follows_a_gap) = (String::new(), Vec::new(), true);
    let mut spaces = Vec::new();
    for &line in lines[opening..].iter().chain(&[""]) {
        if code.is_empty() {
            if let Some(path) = line.strip_prefix("#include \"") {
                parsed.includes.extend(path.split('"').next().map(str::to_owned));
                text.clear();
                continue;
            } else if line == "#pragma once" || line.is_empty() && text.is_empty() {
                follows_a_gap = true;
                continue;
            }
        }
        if !line.is_empty() || !code.is_empty() {
            text.extend([line, "\n"]);
        }
        code.extend(tokens(line));
        if is_whole(&code, line) {
            let item = Item::new(std::mem::take(&mut text), &code, &spaces, follows_a_gap);
            match item.kind {
                Kind::Opening => spaces.push(code[code.len() - 2]),
                Kind::Closing => spaces.truncate(spaces.len().saturating_sub(1)),
                _ => {}
            }
            parsed.items.push(item);
            (code, follows_a_gap) = (Vec::new(), line.is_empty());
        }
    }
    parsed
}

/// The lines that nvcc would see, without the book's marks.
fn settled(text: &str) -> Vec<&str> {
    // For each open `#if`: whether its branch is taken, if that is settled.
    let mut open: Vec<Option<bool>> = Vec::new();
    let keeps = |line: &&str| {
        let is_settled = match line.split_whitespace().next().unwrap_or_default() {
            test @ ("#if" | "#ifdef" | "#ifndef") => {
                let name =
                    tokens(line).into_iter().skip(2).find(|it| !["defined", "("].contains(it));
                // A macro that is not defined also settles an `&&` that begins with it.
                let decides =
                    |is_defined: bool| !(line.contains("||") || is_defined && line.contains("&&"));
                let known = SETTLED.iter().find(|it| Some(it.0) == name && decides(it.1));
                open.push(known.map(|&(_, is_defined)| is_defined != (test == "#ifndef")));
                known.is_some()
            }
            "#else" => open.last_mut().and_then(Option::as_mut).map(|it| *it = !*it).is_some(),
            "#endif" => open.pop().flatten().is_some(),
            _ => false,
        };
        !is_settled && !open.contains(&Some(false)) && !line.trim().starts_with("// ANCHOR")
    };
    text.lines().filter(keeps).collect()
}

/// Words and single marks, without strings and comments.
pub(super) fn tokens(line: &str) -> Vec<&str> {
    let (mut found, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
        let length = match first {
            '"' => {
                let mut is_escaped = false;
                let ends = |letter| {
                    let ends = letter == '"' && !is_escaped;
                    is_escaped = letter == '\\' && !is_escaped;
                    ends
                };
                rest[1..].find(ends).map_or(rest.len(), |end| end + 2)
            }
            '/' if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
            _ if rest.starts_with("->") || rest.starts_with("::") => 2,
            _ if is_in_word(first) => rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        if first != '"' && !rest.starts_with("/*") {
            found.push(&rest[..length]);
        }
        rest = rest[length..].trim_start();
    }
    found
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| is_in_word(first) && !first.is_ascii_digit())
}

fn is_whole(code: &[&str], line: &str) -> bool {
    let count = |mark| code.iter().filter(|token| **token == mark).count();
    match code {
        [] => line.is_empty(),
        ["#", ..] => !line.ends_with('\\'),
        ["namespace", .., "{"] | ["}"] => true,
        [.., ";" | "}"] => count("{") == count("}") && count("(") == count(")"),
        _ => false,
    }
}

/// Each token that lies within no brackets, with its index. Angle brackets count until an `=`.
fn outermost<'a>(code: &[&'a str]) -> Vec<(usize, &'a str)> {
    let (mut depth, mut angles, mut is_value) = (0, 0, false);
    let is_outermost = |&(_, token): &(usize, &str)| {
        let was_outside = depth == 0 && angles == 0;
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "=" | "operator" if was_outside => is_value = true,
            "<" if depth == 0 && !is_value => angles += 1,
            ">" if depth == 0 && !is_value => angles -= 1,
            _ => {}
        }
        was_outside
    };
    code.iter().copied().enumerate().filter(is_outermost).collect()
}

/// What [`Item::uses`] holds for this code within these namespaces.
pub(super) fn names_in(code: &[&str], spaces: &[&str]) -> Vec<String> {
    let mut names = Vec::new();
    for (at, &token) in code.iter().enumerate().filter(|it| is_name(it.1)) {
        match code[..at] {
            [.., "." | "->"] => continue,
            [.., space, "::"] => names.push(format!("{space}::{token}")),
            [.., "using", "namespace"] => names.push(format!("{token}::*")),
            _ => names.extend(spaces.iter().map(|space| format!("{space}::{token}"))),
        }
        // A name that a macro pastes together could be any that begins so.
        let is_pasted = code[at + 1..].starts_with(&["#", "#"]);
        names.push(if is_pasted { format!("{token}*") } else { token.to_owned() });
    }
    names
}

impl Item {
    fn new(text: String, code: &[&str], spaces: &[&str], follows_a_gap: bool) -> Self {
        let owned = |tokens: &[&str]| tokens.iter().map(|&it| it.to_owned()).collect_vec();
        let (kind, defines, list) = classify(code);
        let (space, uses) = (spaces.last().map(|it| format!("{it}::")), names_in(code, spaces));
        let commas = outermost(list).into_iter().filter(|it| it.1 == ",").map(|it| it.0 + 1);
        let bounds = [0].into_iter().chain(commas).chain([list.len()]).tuple_windows();
        let parameters = bounds.map(|(start, end)| owned(&list[start..end])).collect();
        Self {
            text,
            kind,
            defines: owned(&defines),
            space: space.unwrap_or_default(),
            uses,
            parameters,
            follows_a_gap,
        }
    }
}

/// What it is, the names that it defines, and a function's list of parameters.
fn classify<'a, 'b>(code: &'b [&'a str]) -> (Kind, Vec<&'a str>, &'b [&'a str]) {
    let mut outer = outermost(code);
    outer.retain(|it| !["template", "<"].contains(&it.1));
    let words = outer.iter().map(|it| it.1).collect_vec();
    let is_own = |word: &&str| is_name(word) && *word != "class" && !ATTRIBUTES.contains(word);
    let (kind, names) = match words[..] {
        _ if code.first() == Some(&"}") => (Kind::Closing, vec![]),
        [] | ["static_assert", ..] => (Kind::Remark, vec![]),
        ["#", "define", name, ..] => (Kind::Value, vec![name]),
        ["#", ..] | ["using", "namespace", ..] => (Kind::Frame, vec![]),
        ["namespace", .., "{"] => (Kind::Opening, vec![]),
        ["using", name, "=", ..] | ["using" | "typedef", .., name, ";"] => (Kind::Type, vec![name]),
        ["enum", second, ..] if second != "class" => {
            (Kind::Type, code[1..].iter().copied().filter(is_own).collect())
        }
        ["struct" | "class" | "union" | "enum", ref rest @ ..] => {
            (Kind::Type, rest.iter().copied().find(is_own).into_iter().collect())
        }
        _ => {
            let is_operator = words.contains(&"operator");
            let head = outer.iter().take_while(|it| is_operator || it.1 != "=");
            let mut pairs = head.tuple_windows();
            let found = pairs.find(|(name, next)| next.1 == "(" && !ATTRIBUTES.contains(&name.1));
            if let Some((&(_, name), &(open, _))) = found {
                let after = outer.iter().find(|it| it.0 > open).map_or(code.len(), |it| it.0);
                let kind =
                    if words.contains(&"__global__") { Kind::Kernel } else { Kind::Function };
                let name = if is_operator { "operator" } else { name };
                return (kind, vec![name], &code[open + 1..(after - 1).max(open + 1)]);
            }
            let head = words.iter().position(|it| ["=", "[", "{", ";"].contains(it));
            let first = head.and_then(|end| words[..end].last());
            let more = words.windows(3).filter(|it| it[0] == "," && it[2] == "=").map(|it| it[1]);
            (Kind::Value, first.copied().into_iter().chain(more).collect())
        }
    };
    (kind, names, &[])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_definition_gives_its_names() {
        let text = "// About.\n#include \"a.cuh\"\n#ifndef KERNEL_DAYS_SIMULATOR\n\
                    constexpr int A = 1 << 2, B = f(1, 2);\n#else\nint twin;\n#endif\n\
                    template <int N = (1 > 0)>\nstruct alignas(8) S {\n    int x;\n};\n\
                    template <typename T>\n__global__ void __launch_bounds__(A, 2)\n    \
                    k(P<T, 2> p, int n) {\n    asm(\"{ //\");\n}\nusing U = S<1>;\n";
        let parsed = parse(text);
        assert_eq!((&*parsed.introduction, parsed.includes), ("// About.\n", vec!["a.cuh".into()]));
        let names = parsed.items.iter().map(|item| item.defines.join(" ")).collect_vec();
        assert_eq!(names, ["A B", "S", "k", "U"]);
        assert_eq!(parsed.items[2].parameters.len(), 2);
    }

    #[test]
    fn a_condition_is_settled_only_if_its_first_macro_decides_it() {
        let with = |condition| format!("#if {condition}\nyes\n#else\nno\n#endif");
        assert_eq!(settled(&with("defined(KERNEL_DAYS_CACHE_HINT) && A")), ["no"]);
        for open in ["defined(KERNEL_DAYS_CACHE_HINT) || A", "defined(INFINITY) && A"] {
            assert_eq!(settled(&with(open)).join("\n"), with(open));
        }
    }
}
