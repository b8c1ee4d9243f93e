//! Makes a case smaller until the GPU has room for it.

use std::iter::successors;

use kernel_days::{Error, Result};

use crate::lesson::Case;

/// `case`, and then the same with half as much along `axis`, and so on. Each keeps its remainder
/// by eight, so that an odd size stays odd.
pub(super) fn ever_smaller(case: &Case, axis: usize) -> impl Iterator<Item = Case> {
    successors(Some(case.clone()), move |larger| {
        let mut case = larger.clone();
        let size = case.shape.get_mut(axis).filter(|size| **size > 1)?;
        *size = if *size < 16 { *size / 2 } else { *size / 16 * 8 + *size % 8 };
        Some(case)
    })
}

/// What `attempt` makes of the largest of those that there is room for.
pub fn fitted<T>(
    case: &Case,
    axis: usize,
    mut attempt: impl FnMut(&Case) -> Result<T>,
) -> Result<T> {
    let mut outcomes = ever_smaller(case, axis).map(|case| attempt(&case));
    outcomes.find(|outcome| !matches!(outcome, Err(Error::NoRoom(_)))).ok_or_else(|| {
        Error::NoRoom(format!("the GPU has no room for {case}, even shrunk: end other programs"))
    })?
}

#[cfg(test)]
mod tests {
    use kernel_days::DType;

    use super::*;

    fn within(most: usize) -> Result<Vec<usize>> {
        fitted(&Case::new("loss", DType::F32, &[3, 50_257]), 1, |case| match case.shape[1] {
            size if size > most => Err(Error::NoRoom(String::new())),
            _ => Ok(case.shape.clone()),
        })
    }

    #[test]
    fn a_case_shrinks_only_as_far_as_it_must_and_stays_odd() {
        assert_eq!(within(60_000).unwrap(), [3, 50_257]);
        assert_eq!(within(20_000).unwrap(), [3, 12_561]);
        assert!(within(0).unwrap_err().to_string().contains("no room for loss/f32/3x50257"));
    }

    #[test]
    fn no_other_error_is_taken_for_want_of_room() {
        let mut attempts = 0;
        let outcome: Result<()> = fitted(&Case::new("loss", DType::F32, &[64]), 0, |_| {
            attempts += 1;
            Err(Error::Check("wrong".into()))
        });
        assert!(matches!(outcome, Err(Error::Check(_))) && attempts == 1);
    }
}
