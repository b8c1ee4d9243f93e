//! The parts of a chapter that are made from the kernels' text: diffs, and exercises.

use course::{Day, Exercise, figures::table::plain};
use kernel_days::{Result, device::Source};
use similar::{ChangeTag, TextDiff};

use super::anchored;

/// For each step but the first, all that differs from the one before.
pub(crate) fn diffs(day: &Day) -> Result<String> {
    let mut page = String::new();
    for (number, pair) in (1..).zip(day.ladder().windows(2)) {
        let (before, after) = (pair[0].file()?, pair[1].file()?);
        // A file that includes the one before it replaces nothing.
        let (summary, old) = match Source::embedded(after)?.includes(before) {
            true => (format!("All that it adds to step {number}"), String::new()),
            false => (format!("All that changed since step {number}"), before.plain_text()?),
        };
        let summary = format!("{summary}: <code>kernels/{after}</code>");
        page += &anchored(pair[1].name, &folded(&summary, &diff(&old, &after.plain_text()?)));
    }
    Ok(page)
}

pub(crate) fn exercises(day: &Day) -> Result<String> {
    day.exercises()?.iter().map(|it| Ok(anchored(&it.name, &exercise(day, it)?))).collect()
}

fn exercise(day: &Day, exercise: &Exercise) -> Result<String> {
    let Exercise { name, task, hint, answer, budget, .. } = exercise;
    let budget = budget.as_ref().map(|budget| budget.describe(day)).transpose()?;
    let budget =
        budget.map(|budget| format!(" The budget is {}.", plain(&budget))).unwrap_or_default();
    let (run, task) = (format!("cargo run -p {} --", day.name), task.trim());
    let changes = diff(&exercise.starter(day)?, &exercise.solution(day)?);
    Ok(format!(
        "### `{name}`\n\n{task}{budget}\n\n```sh\n{run} exercise {name}\n{run} check {name}.cu\n```\
         \n\n{}\n{}",
        folded("A hint", hint),
        folded("The solution", &format!("{}\n\n{changes}", answer.trim()))
    ))
}

pub(super) fn folded(summary: &str, markdown: &str) -> String {
    format!("<details>\n<summary>{summary}</summary>\n\n{}\n\n</details>\n", markdown.trim())
}

fn diff(old: &str, new: &str) -> String {
    let changes = TextDiff::from_lines(old, new);
    let hunks = changes.grouped_ops(3).into_iter().map(|group| {
        let lines = group.iter().flat_map(|operation| changes.iter_changes(operation));
        let marked = lines.map(|line| match line.tag() {
            ChangeTag::Equal if line.value().trim().is_empty() => "\n".into(),
            _ => format!("{}{}", line.tag(), line.value()),
        });
        marked.collect::<String>()
    });
    format!("```diff\n{}```", hunks.collect::<Vec<_>>().join("...\n"))
}
