//! Finds the places whose edits do not compile, so that no other place loses its own.
//!
//! Syntax alone cannot show that an edit will compile, so the compiler is asked. That takes several
//! compilations, and few programs need it.

use base::Result;
use itertools::Itertools;

use super::parsed::{Parsed, Place};

/// The compiler's messages, if a text does not compile.
pub(super) type Errors<'a> = &'a dyn Fn(&[u8]) -> Result<Option<String>>;

/// The text with the first form of each place that compiles. With no edit, it must compile.
pub(super) fn with_what_compiles(
    parsed: &Parsed,
    places: &[Place],
    errors: Errors,
) -> Result<Vec<u8>> {
    let mut chosen = vec![None; places.len()];
    let mut groups = vec![(0..places.len()).collect_vec()];
    while let Some(group) = groups.pop() {
        let mut attempt = |form: usize| {
            let mut trial = chosen.clone();
            group.iter().for_each(|&it| trial[it] = Some(&places[it][form]));
            let log = errors(&parsed.with(trial.iter().flatten().copied()))?;
            if log.is_none() {
                chosen = trial;
            }
            Ok::<_, base::Error>(log)
        };
        if group.is_empty() {
            continue;
        }
        let Some(log) = attempt(0)? else { continue };
        if let [only] = group[..] {
            for form in 1..places[only].len() {
                if attempt(form)?.is_none() {
                    break;
                }
            }
            continue;
        }
        // The messages seldom name the line of a place that is not to blame.
        let (mut suspects, mut others): (Vec<_>, Vec<_>) =
            group.iter().partition(|&&it| log.contains(&parsed.line_of(&places[it])));
        if suspects.is_empty() || others.is_empty() {
            suspects = group;
            others = suspects.split_off(suspects.len() / 2);
        }
        groups.extend([suspects, others]);
    }
    Ok(parsed.with(chosen.into_iter().flatten()))
}
